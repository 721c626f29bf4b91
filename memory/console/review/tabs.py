"""What the Review pages share, and what they put on the home page."""

from collections.abc import Iterator

from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.defaultfilters import pluralize
from django.urls import reverse

from heartwood.console import home
from heartwood.console.requests import ConsoleRequest
from memory.access import Access, access_for_member
from memory.review.cases import waiting
from memory.review.flagged import flagged_notes

PAGE_SIZE = 50


def tabs(access: Access) -> dict[str, int]:
    return {
        "waiting_count": waiting(access).count(),
        "flagged_count": flagged_notes(access).count(),
    }


@home.attention(order=10)
def writes_to_look_at(request: ConsoleRequest) -> Iterator[home.Attention]:
    counts = tabs(access_for_member(request.membership))
    if count := counts["flagged_count"]:
        yield home.Attention(
            title=f"{intcomma(count)} risky write{pluralize(count)} went through",
            detail="Nobody has reviewed this. See what agents did, and undo it.",
            url=reverse("admin:flagged"),
            tone="red",
            icon="shield",
        )
    if count := counts["waiting_count"]:
        yield home.Attention(
            title=f"{intcomma(count)} {pluralize(count, 'write waits,writes wait')} for review",
            detail="Nothing changes until a person approves.",
            url=reverse("admin:review"),
            icon="pause",
        )
