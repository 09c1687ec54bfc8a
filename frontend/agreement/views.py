from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.errors import InputError, NotFound
from annotation.models import Judgement, Level, Member
from frontend.access import manager_view
from frontend.agreement import context, machines
from frontend.agreement.rounds import side_by_side
from qc.agreement.actions import choose_aggregation, compare_with_upload
from qc.stats.guide import GUIDE
from qc.stats.sheets import Json, plotted, questions
from qc.weighing import METHODS

ITEMS_PER_PAGE = 20


class LabelsForm(forms.Form):
    labels = forms.FileField(
        label="Table of labels",
        help_text="A CSV file with the columns item and label. An item goes by its key or its own id.",
    )


def _shared(request: HttpRequest, member: Member) -> Json:
    figures = context.figures_for(request, member.study)
    rework = "rework" in request.GET
    return {
        "report": figures.data,
        "figures": figures,
        "guide": GUIDE,
        "rework": rework,
        "scope": "?rework" * rework,
    }


@manager_view
def page(request: HttpRequest, member: Member) -> HttpResponse:
    study, shown = member.study, _shared(request, member)
    if report := shown["report"]:
        shown |= side_by_side(member, report, rework=shown["rework"])
        methods = [entry for question in report["questions"] for entry in question["aggregation"]]
        shown |= context.f1_tables(report["questions"]) | {
            "questions": [context.alpha_row(question) for question in questions(report)],
            "overlap": any(question["items"] for question in report["questions"]),
            "plots": plotted(report),
            "summary": context.summary_rows(member, report["questions"] + report["mereology"][1:]),
            "methods": [
                {"value": method, "title": title, "text": text}
                | {
                    key: sum(e[key] for e in methods if e["method"] == method)
                    for key in ("ties", "overruled")
                }
                for method, (title, text) in METHODS.items()
            ],
            "has_rework": Judgement.objects.filter(study=study, level=Level.REWORK).exists(),
            "comparison": context.last_comparison(study),
            "form": LabelsForm(),
        }
        shown |= machines.study_section(request, study, report)
    return render(request, "agreement/page.html", shown)


def _entry(report: Json | None, name: str) -> Json:
    for entry in questions(report) + report["revisions"] if report else []:
        if entry["name"] == name:
            return entry
    raise NotFound(f"There are no figures for {name!r}. Open the study's Agreement page.")


@manager_view
def question(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    shown = _shared(request, member)
    entry = _entry(shown["report"], name)
    keys = Paginator(entry["disputed"]["items"], ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    experts = (entry.get("experts") or {}).get("people", [])
    shown |= context.f1_tables([entry]) | {
        "question": entry,
        "people": context.with_members(member.study, entry.get("people", [])),
        "against_experts": context.with_members(
            member.study, sorted(experts, key=lambda p: (p["alpha"] is None, p["alpha"]))
        ),
        "page": keys,
        "disputes": context.disputes(member, name, list(keys), rework=shown["rework"]),
    }
    return render(request, "agreement/question.html", shown)


@manager_view
def person(request: HttpRequest, member: Member, name: str, member_id: int) -> HttpResponse:
    annotator = get_object_or_404(member.study.members, pk=member_id)
    shown = _shared(request, member)
    entry = _entry(shown["report"], name)
    own = next((p for p in entry.get("people", []) if p["annotator"] == annotator.pseudonym), None)
    if own is None:
        raise NotFound(f"{annotator.name} shares no answer to {name!r} with anybody.")
    shown |= {
        "question": entry,
        "annotator": annotator,
        "person": own,
        "matrix": list(zip(entry["labels"], own["confusion"], strict=True)),
        "disputes": context.disputes(member, name, own["disputed"]["items"], rework=shown["rework"]),
    }
    return render(request, "agreement/person.html", shown)


@manager_view
@require_POST
def aggregation(request: HttpRequest, member: Member) -> HttpResponse:
    choose_aggregation(member.study, request.POST.get("method", ""))
    messages.success(request, f"Final labels and exports now use: {METHODS[member.study.aggregation][0]}.")
    return redirect("agreement:page", member.study.slug)


@manager_view
@require_POST
def comparison(request: HttpRequest, member: Member) -> HttpResponse:
    form = LabelsForm(request.POST, request.FILES)
    if not form.is_valid():
        raise InputError(f"Choose a table of labels. {form.errors['labels'][0]}")
    compare_with_upload(member, form.cleaned_data["labels"])
    return redirect(reverse("agreement:page", args=[member.study.slug], fragment="comparison"))
