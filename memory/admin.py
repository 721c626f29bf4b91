"""The console's plain lists. Each shows only what its `scope` lets the viewer see."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Count, F, Q, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from heartwood.admin import ScopedModelAdmin, choice_filter, column_filter
from heartwood.console.requests import ConsoleRequest
from heartwood.models import Membership
from heartwood.templatetags.console import badge, level_badge, when
from memory.console.agents import SCOPE_LABELS, is_live, own_tokens
from memory.console.apps.pages import visible_apps
from memory.console.inspector.checks import UNAVAILABLE, listed_checks, summarize
from memory.console.notes.detail import heading
from memory.console.notes.lists import rows_for
from memory.console.spaces import project_spaces
from memory.console.whose import access_of, end_user_of, record_if_end_users
from memory.models import (
    AdminKey,
    App,
    CheckState,
    Note,
    RecallCheck,
    Revision,
    Scope,
    Space,
    Token,
)
from memory.notes.lookup import open_note


@admin.register(Token)
class TokenAdmin(ScopedModelAdmin[Token]):
    change_list_template = "console/agents/list.html"
    list_display = ["agent", "access", "level", "last_used", "status"]
    list_filter = [
        choice_filter("status", lambda request: {"live": is_live(), "ended": ~is_live()}),
        column_filter("scope", Scope.values),
    ]
    search_fields = ["name", "prefix"]
    search_help_text = "Find an agent"

    def scope(self, request: ConsoleRequest) -> QuerySet[Token]:
        tokens = own_tokens(request).select_related("oauth")
        return tokens.order_by(F("revoked_at").desc(nulls_first=True), "name")

    @admin.display(ordering="name")
    def agent(self, token: Token) -> str:
        return render_to_string("console/agents/name.html", {"token": token})

    @admin.display(ordering="scope")
    def access(self, token: Token) -> str:
        return SCOPE_LABELS[Scope(token.scope)]

    @admin.display(description="clearance", ordering="clearance")
    def level(self, token: Token) -> str:
        return level_badge(token.clearance)

    @admin.display(ordering="last_used_at")
    def last_used(self, token: Token) -> str:
        return when(token.last_used_at)

    def status(self, token: Token) -> str:
        return render_to_string("console/agents/status.html", {"token": token})


@admin.register(AdminKey)
class AdminKeyAdmin(ScopedModelAdmin[AdminKey]):
    """Every admin sees all of them, and so can revoke a colleague's."""

    change_list_template = "console/admin_keys/list.html"
    list_filter = [
        choice_filter("status", lambda request: {"live": is_live(), "ended": ~is_live()})
    ]
    search_fields = ["name", "prefix", "owner__username"]
    search_help_text = "Find a key"

    def scope(self, request: ConsoleRequest) -> QuerySet[AdminKey]:
        keys = request.organization.admin_keys.select_related("owner")
        return keys.order_by(F("revoked_at").desc(nulls_first=True), "name")


@admin.register(App)
class AppAdmin(ScopedModelAdmin[App]):
    """Counts no end users, of whom there may be very many."""

    change_list_template = "console/apps/list.html"
    list_display = ["app", "owned_by", "live_tokens", "project_spaces", "created"]
    search_fields = ["name", "owner__username"]
    search_help_text = "Find an app or an owner"

    def scope(self, request: ConsoleRequest) -> QuerySet[App]:
        live = Q(tokens__in=request.organization.tokens.filter(is_live()))
        return visible_apps(request).annotate(token_count=Count("tokens", filter=live))

    @admin.display(ordering="name")
    def app(self, app: App) -> str:
        return render_to_string("console/apps/name.html", {"app": app})

    @admin.display(description="owner", ordering="owner__username")
    def owned_by(self, app: App) -> str:
        return render_to_string("console/apps/owner.html", {"app": app})

    @admin.display(ordering="token_count")
    def live_tokens(self, app: Any) -> int:
        return int(app.token_count)

    @admin.display(ordering="writes_to_projects")
    def project_spaces(self, app: App) -> str:
        return badge("Read and write", "amber") if app.writes_to_projects else "Read only"

    @admin.display(ordering="created_at")
    def created(self, app: App) -> str:
        return when(app.created_at)


@admin.register(Membership)
class MembershipAdmin(ScopedModelAdmin[Membership]):
    """Shows nothing of the account itself, such as its last sign-in, which may be elsewhere."""

    change_list_template = "console/members/list.html"
    list_display = ["member", "role", "level", "project_spaces", "joined"]
    list_filter = [
        choice_filter(
            "role", lambda request: {"admins": Q(is_admin=True), "members": Q(is_admin=False)}
        )
    ]
    search_fields = ["user__username"]
    search_help_text = "Find a member"

    def scope(self, request: ConsoleRequest) -> QuerySet[Membership]:
        return (
            request.organization.memberships.select_related("user")
            .annotate(space_count=Count("grants", filter=Q(grants__space__owner=None)))
            .order_by("user__username")
        )

    def page_context(self, request: ConsoleRequest, shown: Sequence[Membership]) -> dict[str, Any]:
        waiting = request.organization.invitations.select_related("invited_by__user")
        return {
            "invitations": waiting.order_by("-created_at"),
            "domains": request.organization.domains.order_by("name"),
        }

    @admin.display(ordering="user__username")
    def member(self, membership: Membership) -> str:
        return render_to_string("console/members/name.html", {"member": membership})

    @admin.display(ordering="is_admin")
    def role(self, membership: Membership) -> str:
        return badge("Admin", "blue") if membership.is_admin else "Member"

    @admin.display(description="clearance", ordering="clearance")
    def level(self, membership: Membership) -> str:
        return level_badge(membership.clearance)

    @admin.display(description="spaces", ordering="space_count")
    def project_spaces(self, membership: Any) -> int:
        return int(membership.space_count)

    @admin.display(ordering="created_at")
    def joined(self, membership: Membership) -> str:
        return when(membership.created_at)


def _own_and_others(request: ConsoleRequest) -> dict[str, Q]:
    granted = Q(id__in=request.membership.grants.values("space"))
    return {"yours": granted, "others": ~granted}


@admin.register(Space)
class SpaceAdmin(ScopedModelAdmin[Space]):
    change_list_template = "console/spaces/list.html"
    list_display = ["space", "writers", "readers", "created"]
    list_filter = [choice_filter("access", _own_and_others)]
    search_fields = ["slug"]
    search_help_text = "Find a space"

    def scope(self, request: ConsoleRequest) -> QuerySet[Space]:
        return project_spaces(request).annotate(
            writer_count=Count("grants", filter=Q(grants__can_write=True)),
            reader_count=Count("grants", filter=Q(grants__can_write=False)),
        )

    @admin.display(ordering="slug")
    def space(self, space: Space) -> str:
        return render_to_string("console/spaces/name.html", {"space": space})

    @admin.display(ordering="writer_count")
    def writers(self, space: Any) -> int:
        return int(space.writer_count)

    @admin.display(ordering="reader_count")
    def readers(self, space: Any) -> int:
        return int(space.reader_count)

    @admin.display(ordering="created_at")
    def created(self, space: Space) -> str:
        return when(space.created_at)


@admin.register(RecallCheck)
class RecallCheckAdmin(ScopedModelAdmin[RecallCheck]):
    change_list_template = "console/checks/list.html"
    list_filter = [column_filter("state", CheckState.values)]
    search_fields = ["query", "token__name"]
    search_help_text = "Find a check"
    posts_searches = True

    def scope(self, request: ConsoleRequest) -> QuerySet[RecallCheck]:
        return listed_checks(request)

    def page_context(self, request: ConsoleRequest, shown: Sequence[RecallCheck]) -> dict[str, Any]:
        return {
            "summaries": summarize(request, shown),
            "failing": self.scope(request).filter(state=CheckState.FAILING).count(),
            "unavailable": UNAVAILABLE,
            "check_command": f"heartwood check_recall --org {request.organization.slug}",
        }


def _spaces_with_trash(request: ConsoleRequest) -> dict[str, Q]:
    if end_user_of(request):
        return {}
    trashed = access_of(request).notes(trashed=True)
    spaces = trashed.values_list("space__slug", "space_id").distinct()
    return {slug: Q(space_id=space_id) for slug, space_id in sorted(spaces)}


@admin.register(Note)
class TrashAdmin(ScopedModelAdmin[Note]):
    change_list_template = "console/notes/trash.html"
    list_filter = [choice_filter("space", _spaces_with_trash)]
    search_fields = ["current__title", "current__agent_name", "current__author__username"]
    search_help_text = "Find a title or an author"
    posts_searches = True

    def scope(self, request: ConsoleRequest) -> QuerySet[Note]:
        return access_of(request).notes(trashed=True).order_by("-trashed_at")

    def page_context(self, request: ConsoleRequest, shown: Sequence[Note]) -> dict[str, Any]:
        access = access_of(request)
        rows = rows_for(access, [note.id for note in shown])
        record_if_end_users(access, (row.note for row in rows))
        return {
            "rows": rows,
            "writable": {space.slug for space in access.spaces if space.can_write},
        }


@admin.register(Revision)
class RevisionAdmin(ScopedModelAdmin[Revision]):
    """One note's history."""

    change_list_template = "console/notes/history.html"
    frame = "console/notes/frame.html"
    list_display = ["revision", "title", "written_by", "written"]
    list_filter = [
        choice_filter(
            "author", lambda request: {"people": Q(token_id=None), "agents": ~Q(token_id=None)}
        )
    ]
    search_fields = ["title", "agent_name", "author__username"]
    search_help_text = "Find a title or an author"
    posts_searches = True

    def scope(self, request: ConsoleRequest) -> QuerySet[Revision]:
        access = access_of(request)
        revisions = access.revisions(access.note(_note_id(request), trashed=None))
        listed = revisions.select_related("author", "note").defer("body", "properties")
        return listed.order_by("-number")

    def page_context(self, request: ConsoleRequest, shown: Sequence[Revision]) -> dict[str, Any]:
        access = access_of(request)
        return heading(
            request, access, open_note(access=access, note_id=_note_id(request), trashed=None)
        )

    @admin.display(ordering="number")
    def revision(self, revision: Revision) -> str:
        url = reverse("admin:note_revision", args=[revision.note_id, revision.number])
        mark = badge("Current", "green") if revision.id == revision.note.current_id else ""
        return format_html(
            '<a class="title" href="{}">Revision {}</a> {}', url, revision.number, mark
        )

    def written_by(self, revision: Revision) -> str:
        context = {"revision": revision, "with_owner": True}
        return render_to_string("console/notes/author.html", context)

    @admin.display(ordering="created_at")
    def written(self, revision: Revision) -> str:
        return when(revision.created_at)


def _note_id(request: ConsoleRequest) -> UUID:
    assert request.resolver_match
    note_id: UUID = request.resolver_match.kwargs["note_id"]
    return note_id
