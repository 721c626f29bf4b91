"""Erasure in three steps: choose, preview, confirm."""

from collections.abc import Iterable
from typing import Any, cast, get_args
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse

from heartwood.console.actions import Action
from heartwood.console.addresses import asked_in, sealed_address
from heartwood.console.errors import refusals_on
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid, NotFound, Stale
from heartwood.models import Membership, User
from memory.console.actions import member_actions, note_actions, space_actions
from memory.console.erasure.mentions import mentions_address
from memory.console.whose import access_of, end_user_of, memory_url, record_if_end_users
from memory.erasure.erase import Erased, Preview, erase, preview_erasure
from memory.erasure.mentions import MENTIONS_A_PAGE
from memory.erasure.targets import Selector
from memory.models import IS_PROJECT, Note, Space

NOTES_LISTED = MENTIONS_A_PAGE
ID_CHARS = 37


def erasure(request: ConsoleRequest) -> HttpResponse:
    """What to erase is posted or sealed, so that a name stays out of the browser's history."""
    asked = asked_in(request).copy()
    selector = _selector(request, asked.get("by") or request.GET.get("by", "subject"))
    if "mentions_of" in asked:
        if "note" not in asked:
            raise Invalid("Tick the notes to erase first.")
        asked["note"] = " ".join(asked.getlist("note"))
    form = forms.Form(asked if "by" in asked else None, initial=asked.dict())
    form.fields[selector] = _field(request, selector)

    if form.is_valid():
        value = form.cleaned_data[selector]
        with refusals_on(form):
            if "confirm" in request.POST:
                try:
                    return _erase(request, selector, value)
                except Stale as stale:
                    messages.warning(request, f"{stale.message} This is the new one.")
            return _preview(request, selector, value, asked.get("mentions_of", ""))
    context = {"form": form, "selector": selector, "reload_as": _tab(selector)}
    return render(request, "console/erasure/choose.html", context)


def _preview(request: ConsoleRequest, selector: Selector, value: str, name: str) -> HttpResponse:
    """`name` is the one whose mentions the notes were chosen from, if they were."""
    preview = preview_erasure(actor=request.actor, selector=selector, value=value)
    choice = {"by": selector, selector: value} | ({"mentions_of": name} if name else {})
    context = _describe(request, preview) | {
        "selector": selector,
        "value": value,
        "choice": choice,
        "cancel": mentions_address(request, name) if name else _tab(selector),
        "reload_as": sealed_address(request, request.path, choice),
    }
    return render(request, "console/erasure/preview.html", context)


def _erase(request: ConsoleRequest, selector: Selector, value: str) -> HttpResponse:
    erased = erase(actor=request.actor, selector=selector, value=value, seen=request.seen)
    report_erased(request, erased)
    if name := request.POST.get("mentions_of"):
        return redirect(mentions_address(request, name))
    remains = render_to_string("console/erasure/remains.html", {"selector": selector}, request)
    messages.info(request, remains.strip())
    if selector == "subject":
        return redirect(mentions_address(request, value))
    if selector == "user" and request.actor.is_admin:
        # `remember_about_user` labels its facts with the username.
        return redirect(sealed_address(request, _tab("subject"), {"subject": value}))
    return redirect(_tab(selector))


def erase_end_users_note(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    access = access_of(request)
    if not access.actor.end_user_id:
        raise NotFound("There is no such note of an end user.")
    note = access.note(note_id, trashed=None)
    target: dict[str, Any] = {"actor": access.actor, "selector": "note", "value": str(note_id)}
    if request.method == "POST":
        report_erased(request, erase(**target, seen=request.seen))
        return redirect(memory_url(request, "notes"))
    record_if_end_users(access, [note])
    context = _describe(request, preview_erasure(**target)) | {
        "selector": "note",
        "cancel": reverse("admin:note", args=[note_id]),
    }
    return render(request, "console/erasure/preview.html", context)


def report_erased(request: ConsoleRequest, erased: Erased, *, what: str = "") -> None:
    messages.success(request, f"Erased {what}{erased.counts}.")
    if not erased.is_scrubbed:
        messages.warning(
            request,
            "Nothing returns them any more, but the database could not yet clear their bytes "
            "from its files. It tries again every 30 seconds.",
        )


def _selector(request: ConsoleRequest, chosen: str) -> Selector:
    if chosen not in get_args(Selector) or (chosen == "space" and not request.actor.is_admin):
        raise Invalid("You cannot erase in that way. Choose one of the tabs of the Erase page.")
    return cast(Selector, chosen)


def _tab(selector: Selector) -> str:
    return f"{reverse('admin:erase')}?by={selector}"


def _field(request: ConsoleRequest, selector: Selector) -> forms.Field:
    spaces = Space.objects.filter(organization=request.organization)
    match selector:
        case "subject":
            return _text("Subject", "Whom the notes are about, as in their subject label.")
        case "note":
            return _text(
                "Note ID",
                "A note's own page also has an Erase button.",
                longest=NOTES_LISTED * ID_CHARS,
            )
        case "space":
            return _choice("Space", spaces.filter(IS_PROJECT).values_list("slug", flat=True))
        case "user":
            # Asked by owner, so that an index passes over the spaces of end users.
            personal = spaces.filter(owner__in=User.objects.all())
            if not request.actor.is_admin:
                personal = personal.filter(owner=request.user)
            return _choice("Member", personal.values_list("owner__username", flat=True))


def _text(label: str, help_text: str, *, longest: int = 200) -> forms.Field:
    widget = forms.TextInput({"autocomplete": "off", "autofocus": True})
    return forms.CharField(label=label, help_text=help_text, max_length=longest, widget=widget)


def _choice(label: str, names: Iterable[str]) -> forms.Field:
    choices = [(name, name) for name in sorted(names)]
    prompt = [] if len(choices) == 1 else [("", "Choose…")]
    return forms.ChoiceField(label=label, choices=prompt + choices)


def _describe(request: ConsoleRequest, preview: Preview) -> dict[str, Any]:
    """An admin erases without reading, so a title shows only where they may read the note."""
    ids = list(preview.notes.order_by("-created_at").values_list("id", flat=True)[:NOTES_LISTED])
    readable = access_of(request).notes(trashed=None).filter(id__in=ids)
    titles = dict(readable.values_list("id", "current__title"))
    return {
        "counts": preview.counts,
        "seen": preview.state,
        "notes": [{"id": note_id, "title": titles.get(note_id)} for note_id in ids],
        "more_notes": preview.counts.notes - len(ids),
    }


def _button(label: str, selector: Selector, value: object) -> Action:
    post = {"by": selector, selector: str(value)}
    return Action(label, reverse("admin:erase"), "erase", post=post, danger=True)


@note_actions.add
def erase_note(request: ConsoleRequest, note: Note) -> Action | None:
    if end_user_of(request):
        return Action("Erase…", reverse("admin:note_erase", args=[note.id]), "erase", danger=True)
    if request.actor.is_admin or note.space.owner_id == request.user.id:
        return _button("Erase…", "note", note.id)
    return None


@space_actions.add
def erase_space(request: ConsoleRequest, space: Space) -> Action:
    return _button("Erase its notes…", "space", space.slug)


@member_actions.add
def erase_member_data(request: ConsoleRequest, membership: Membership) -> Action:
    return _button("Erase their data…", "user", membership.user.username)
