"""A run's report: its page, its charts, and its documents beside the reference."""

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from assessment.common.pages import chart_reply, serves_charts
from assessment.models import Report
from assessment.results.reports import ShownReport
from assessment.rounds import document_layout
from assessment.rounds.document_paging import asked_document, asked_offset
from assessment.visibility import access


def _report(request: HttpRequest, pk: int) -> Report:
    return get_object_or_404(access.reports(request.user), pk=pk)


@login_required
def report_page(request: HttpRequest, pk: int) -> HttpResponse:
    report = _report(request, pk)
    context = {
        "report": report,
        "round": report.submission.round,
        "shown": ShownReport(report, request.user),
        "images": {name: f"{request.path}{name}.svg" for name in ShownReport.CHARTS},
        "is_outdated": report.release.successor is not None,
    }
    return render(request, "results/report.html", context)


@serves_charts
@login_required
def report_chart(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    if name not in ShownReport.CHARTS:
        raise Http404
    return chart_reply(ShownReport(_report(request, pk), request.user).chart(name))


@login_required
def report_documents(request: HttpRequest, pk: int) -> HttpResponse:
    report = _report(request, pk)
    round = report.submission.round
    if not report.release.is_gold:
        number, context = asked_document(request, round)
    elif access.may_see_examples(request.user, report):
        number, context = asked_document(request, round, document_layout.covered_by(report.release))
    else:
        raise Http404
    page = document_layout.comparison_page(report, number, asked_offset(request))
    context |= {"report": report, "page": page}
    return render(request, "results/report_documents.html", context)
