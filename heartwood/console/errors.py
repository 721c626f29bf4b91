"""Shows refusals and failures to a person: on a form, as a message, or as a page."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from heartwood.console.requests import came_from
from heartwood.errors import Conflict, Invalid, NotFound, Refusal, Stale, TooLarge

HEADINGS = {
    400: "That request was not understood",
    403: "You do not have access",
    404: "Nothing here",
    405: "Nothing to show here",
    409: "Something changed meanwhile",
    413: "That is too large",
    429: "Too many requests",
    503: "Temporarily unavailable",
}
NOT_FOUND = "This does not exist, or you may not see it."


def show_refusal(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    # NotFound's own words are written for agents, and suggest tools to call.
    message = NOT_FOUND if isinstance(refusal, NotFound) else plain_words(refusal)
    if request.headers.get("HX-Request"):
        # console.js shows this as a message, and leaves the page as it is.
        return HttpResponse(message, "text/plain; charset=utf-8", status=refusal.status)

    if (
        request.method == "POST"
        and isinstance(refusal, Invalid | Conflict | TooLarge)
        and (back := came_from(request))
    ):
        messages.error(request, message)
        return redirect(back)

    context = {"status": refusal.status, "heading": HEADINGS.get(refusal.status), "text": message}
    if refusal.status >= 500:
        # Without the request, so that nothing in the page needs the database.
        return HttpResponse(render_to_string("console/error.html", context), status=refusal.status)
    return render(request, "console/error.html", context, status=refusal.status)


def plain_words(refusal: Refusal) -> str:
    """The message without the argument's name that agents get in front of it."""
    problems = [problem for problems in refusal.fields.values() for problem in problems]
    return problems[0] if len(problems) == 1 else refusal.message


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Put a refusal beside the field that caused it, so that nothing typed is lost."""
    try:
        yield
    except Stale:
        # Offering the old values again would invite a second save. The page is loaded afresh.
        raise
    except Refusal as refusal:
        if refusal.fields and refusal.fields.keys() <= form.fields.keys():
            for name, problems in refusal.fields.items():
                form.add_error(name, " ".join(problems))
        else:
            form.add_error(None, plain_words(refusal))
