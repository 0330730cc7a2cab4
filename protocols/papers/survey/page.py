"""A survey of terms as one offline page."""

from collections import Counter, defaultdict

from foreseal.protocols.papers.survey.concerns import term_anchor
from foreseal.protocols.papers.survey.remedies import by_kind
from foreseal.protocols.papers.survey.report import TermsReport
from foreseal.support.templates import template_text
from foreseal.support.wording import counted


def page(report: TermsReport) -> str:
    from jinja2 import Environment, StrictUndefined

    concerns_at = defaultdict(list)
    for each in report.concerns:
        concerns_at[each.anchor].append(each)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"counted": counted, "number": "{:,}".format, "percent": "{:.0%}".format}
    return environment.from_string(template_text("terms.html", __package__)).render(
        report=report,
        kinds=list(by_kind(report.concerns)),
        concerns_at=concerns_at,
        concerns_in=Counter(each.owner.partition("/")[0] for each in report.concerns),
        term_anchor=term_anchor,
    )
