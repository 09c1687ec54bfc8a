"""Starting an induction, reading its report and naming its types."""

import io

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from annotation.models import Job, Member
from frontend.access import manager_view
from frontend.ontologies.forms import NamesForm, StartForm
from learning.induction import report
from learning.induction.settings import FEWEST_ITEMS, SWEEP
from learning.ontologies import actions
from learning.ontologies.archive import named_archive, stored_file
from learning.ontologies.models import Ontology


@manager_view
def ontologies(request: HttpRequest, member: Member) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = StartForm(member.study, actions.usable_studies(member), data)
    if form.is_valid():
        actions.start_induction(member, *form.choices())
        return redirect("ontologies:list", member.study.slug)
    found = actions.visible_ontologies(member).defer("summary_json").prefetch_related("sources")
    context = {"form": form, "ontologies": found.order_by("-pk"), "fewest": FEWEST_ITEMS, "sweep": SWEEP}
    return render(request, "ontologies/list.html", context, status=400 if form.errors else 200)


@manager_view
def read(request: HttpRequest, member: Member, ontology_id: int) -> HttpResponse:
    ontology = _finished(member, ontology_id)
    summary = ontology.summary()
    form = NamesForm(summary, request.POST if request.method == "POST" else None)
    if form.is_valid():
        actions.name_types(ontology, {name: form.cleaned_data[name] for name in form.changed_data})
        messages.success(request, "The names are saved.")
        return redirect("ontologies:report", member.study.slug, ontology.pk)

    def heading(kind: str, number: int) -> str:
        return format_html("<span>Type {}</span> {}", number, form[f"{kind}-{number}"])

    plot = reverse("ontologies:plot", args=[member.study.slug, ontology.pk, "svg"])
    context = {
        "ontology": ontology,
        "form": form,
        "sections": mark_safe(report.sections(summary, plot, heading)),
    }
    return render(request, "ontologies/report.html", context, status=400 if form.errors else 200)


@manager_view
def plot(request: HttpRequest, member: Member, ontology_id: str, file_format: str) -> FileResponse:
    name = f"evidence.{file_format}"
    return FileResponse(io.BytesIO(stored_file(_finished(member, int(ontology_id)), name)), filename=name)


@manager_view
def download(request: HttpRequest, member: Member, ontology_id: int) -> FileResponse:
    content = io.BytesIO(named_archive(_finished(member, ontology_id)))
    return FileResponse(content, as_attachment=True, filename=f"{member.study.slug}-types-{ontology_id}.zip")


@require_POST
@manager_view
def delete(request: HttpRequest, member: Member, ontology_id: int) -> HttpResponse:
    actions.delete_ontology(get_object_or_404(actions.visible_ontologies(member), pk=ontology_id))
    return redirect("ontologies:list", member.study.slug)


@cache_control(max_age=3600)
def stylesheet(request: HttpRequest) -> FileResponse:
    """The one that the report also embeds as a file of its own, so it lives beside the report's code."""
    return FileResponse((report.STYLES / "report.css").open("rb"), content_type="text/css")


def _finished(member: Member, ontology_id: int) -> Ontology:
    return get_object_or_404(actions.visible_ontologies(member), pk=ontology_id, job__state=Job.State.DONE)
