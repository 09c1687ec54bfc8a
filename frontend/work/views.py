from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.models import Member
from frontend.access import study_view
from frontend.work.config import work_config


@study_view()
@ensure_csrf_cookie
def page(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "work/page.html", {"config": work_config(member)})
