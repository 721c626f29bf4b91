"""What an erasure by subject leaves: finding mentions, and asking members to find theirs."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from heartwood.console import home
from heartwood.console.addresses import asked_in, sealed_address
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid
from memory.access import Access, access_for_member
from memory.console.notes.detail import MAX_REVISION
from memory.console.notes.lists import rows_for
from memory.erasure import reviews
from memory.erasure.mentions import Mention, Place, find_mentions
from memory.models import PERSONAL


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=200,
        help_text="Whole words, in any case. Also try a first name, a nickname or an address.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    start_note = forms.UUIDField(required=False)
    start_number = forms.IntegerField(required=False, min_value=0, max_value=MAX_REVISION)

    def start(self) -> Place | None:
        note_id = self.cleaned_data["start_note"]
        return Place(note_id, self.cleaned_data["start_number"] or 0) if note_id else None


def mentions_address(request: ConsoleRequest, name: str) -> str:
    return sealed_address(request, reverse("admin:mentions"), {"name": name})


def mentions(request: ConsoleRequest) -> HttpResponse:
    asked = asked_in(request)
    form = NameForm(asked or None)
    waiting = _waiting(request)
    context: dict[str, Any] = {"form": form, "waiting": waiting, "days": reviews.LIFETIME.days}
    if form.is_valid():
        access, name = access_for_member(request.membership), form.cleaned_data["name"]
        found = find_mentions(access=access, name=name, start=form.start())
        rows = _rows(access, found.mentions)
        context |= {
            "name": name,
            "rows": rows,
            "may_erase_some": any(row["may_erase"] for row in rows),
            "rest": found.rest,
            "review": next((each for each in waiting if each["name"] == name), None),
            "reload_as": sealed_address(request, request.path, asked),
        }
    return render(request, "console/erasure/mentions.html", context)


def ask(request: ConsoleRequest) -> HttpResponse:
    name = _name_in(request)
    count = reviews.ask_for_reviews(actor=request.actor, name=name)
    messages.success(
        request, f"Asked {count:,} member{pluralize(count)}, you included. They see it on Home."
    )
    return redirect(mentions_address(request, name))


def finish(request: ConsoleRequest) -> HttpResponse:
    reviews.finish_review(actor=request.actor, name=_name_in(request))
    messages.success(request, "You are no longer asked to look for that name.")
    return redirect("admin:mentions")


def withdraw(request: ConsoleRequest) -> HttpResponse:
    reviews.withdraw_reviews(actor=request.actor, name=_name_in(request))
    messages.success(request, "Nobody is asked to look for that name any more.")
    return redirect("admin:mentions")


@home.attention()
def names_to_look_for(request: ConsoleRequest) -> Iterator[home.Attention]:
    own = reviews.reviews_in(request.organization.id).filter(membership=request.membership)
    if names := list(own.values_list("name", flat=True)):
        which = f"“{names[0]}”" if len(names) == 1 else f"{len(names)} names"
        yield home.Attention(
            title=f"An admin asks you to look for {which} in your notes",
            detail="Someone’s data is being erased, and only you can see your personal space.",
            url=reverse("admin:mentions") if names[1:] else mentions_address(request, names[0]),
            icon="erase",
        )


def _name_in(request: ConsoleRequest) -> str:
    if not (form := NameForm(request.POST)).is_valid():
        raise Invalid("Give a name of at most 200 characters.")
    return str(form.cleaned_data["name"])


def _rows(access: Access, found: list[Mention]) -> list[dict[str, Any]]:
    by_note = {mention.place.note_id: mention for mention in found}
    excerpts = {note_id: mention.excerpt for note_id, mention in by_note.items()}
    return [
        {
            "listed": row,
            "number": by_note[row.note.id].place.number,
            "may_erase": access.actor.is_admin or row.space == PERSONAL,
        }
        for row in rows_for(access, list(by_note), excerpts)
    ]


def _waiting(request: ConsoleRequest) -> list[dict[str, Any]]:
    """Each name that is being looked for, and by whom. A member sees only their own."""
    listed = reviews.reviews_in(request.organization.id).select_related("membership__user")
    if not request.actor.is_admin:
        listed = listed.filter(membership=request.membership)
    in_order = listed.order_by("asked_at", "name", "membership__user__username")
    waiting = []
    for (name, asked_at), group in groupby(in_order, lambda each: (each.name, each.asked_at)):
        members = [review.membership for review in group]
        waiting.append(
            {
                "name": name,
                "url": mentions_address(request, name),
                "members": members,
                "is_mine": request.membership in members,
                "ends": asked_at + reviews.LIFETIME,
            }
        )
    return waiting
