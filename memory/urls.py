"""This app's routes: its console pages, and a route for each tool. /mcp is in `heartwood.asgi`."""

from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView

from heartwood.console.pages import GET_AND_POST, POST, Nav, Page, Section, open_to
from heartwood.console.requests import Audience
from memory.admin import (
    AdminKeyAdmin,
    AppAdmin,
    MembershipAdmin,
    RecallCheckAdmin,
    RevisionAdmin,
    SpaceAdmin,
    TokenAdmin,
    TrashAdmin,
)
from memory.api.views import no_such_route, view_for
from memory.console import (
    admin_keys,
    agents,
    conflicts,
    domains,
    judge,
    members,
    oauth,
    one_time_links,
    pins,
    receipts,
    single_sign_on,
    spaces,
    system,
    transfer,
)
from memory.console.apps import erasure as end_user_erasure
from memory.console.apps import pages as apps
from memory.console.audit import blind_spots, end_user_filter, export_and_retention
from memory.console.audit import page as audit_page
from memory.console.erasure import mentions
from memory.console.erasure import steps as erasure
from memory.console.inspector import checks, lesson
from memory.console.inspector import notes as inspector
from memory.console.notes import bulk, detail, editor, lists
from memory.console.review import flagged, modes, queue
from memory.console.tracing import received, undo
from memory.console.whose import for_end_users
from memory.tools.registry import TOOLS

# Under /console/.
pages = [
    *open_to(
        Audience.ANYONE,
        Page("join/<str:secret>/", one_time_links.join, "join", GET_AND_POST),
        Page("login/sso/callback/", single_sign_on.callback, "sso_callback"),
        Page("login/sso/join/", single_sign_on.join, "sso_join", GET_AND_POST),
        Page(
            "password/<uuid:user_id>/<str:secret>/",
            one_time_links.set_password,
            "set_password",
            GET_AND_POST,
        ),
    ),
    *open_to(
        Audience.MEMBERS,
        Page("agents/", TokenAdmin.view, "agents"),
        Page("agents/<uuid:token_id>/", agents.agent, "agent", GET_AND_POST),
        Page("agents/<uuid:token_id>/first-call/", agents.first_call, "agent_first_call"),
        Page("agents/<uuid:token_id>/revoke/", agents.revoke, "agent_revoke", POST),
        Page("agents/<uuid:token_id>/undo/", undo.undo_agent, "agent_undo", GET_AND_POST),
        Page("agents/audit/", audit_page.audit, "agents_audit"),
        Page("agents/audit/blind-spots/", blind_spots.blind_spots, "blind_spots"),
        Page(
            "agents/audit/blind-spots/<uuid:spot_id>/check/",
            blind_spots.check,
            "blind_spot_check",
            POST,
        ),
        Page(
            "agents/audit/blind-spots/<uuid:spot_id>/dismiss/",
            blind_spots.dismiss,
            "blind_spot_dismiss",
            POST,
        ),
        Page(
            "agents/audit/blind-spots/<uuid:spot_id>/restore/",
            blind_spots.restore,
            "blind_spot_restore",
            POST,
        ),
        Page(
            "agents/audit/blind-spots/<uuid:spot_id>/vouch/",
            blind_spots.vouch,
            "blind_spot_vouch",
            POST,
        ),
        Page("agents/audit/clear/", export_and_retention.clear, "audit_clear", POST),
        Page("agents/audit/end-user/", end_user_filter.filter_by_end_user, "audit_end_user", POST),
        Page("agents/audit/export/", export_and_retention.export, "audit_export"),
        Page("agents/new/", agents.new_agent, "agent_new", GET_AND_POST),
        Page("apps/", AppAdmin.view, "apps"),
        Page("apps/<uuid:app_id>/", apps.app, "app", GET_AND_POST),
        Page("apps/<uuid:app_id>/writes/", apps.set_writes, "app_writes", POST),
        Page(
            "apps/end-users/<uuid:end_user_id>/erase/",
            end_user_erasure.erase,
            "end_user_erase",
            GET_AND_POST,
        ),
        Page("checks/", RecallCheckAdmin.view, "checks", GET_AND_POST),
        Page("checks/<uuid:check_id>/delete/", checks.delete, "delete_check", POST),
        Page("checks/run/", checks.run, "run_checks", POST),
        Page("conflicts/", conflicts.conflicts, "conflicts"),
        Page(
            "conflicts/<uuid:older_id>/<uuid:newer_id>/", conflicts.settle, "conflict_settle", POST
        ),
        Page(
            "conflicts/<uuid:older_id>/<uuid:newer_id>/reopen/",
            conflicts.reopen,
            "conflict_reopen",
            POST,
        ),
        Page("connect/", oauth.connect, "connect", GET_AND_POST),
        Page("context/", pins.pins, "pins"),
        Page("context/add/", pins.add, "pin_add", POST),
        Page("context/notes/<uuid:note_id>/", pins.choose, "pin_choose"),
        Page("context/pins/<uuid:pin_id>/", pins.change, "pin_change", POST),
        Page("context/reply/", pins.reply, "pin_reply"),
        Page("context/suggestions/", pins.suggestions, "pin_suggestions"),
        Page("erase/", erasure.erasure, "erase", GET_AND_POST),
        Page("erase/mentions/", mentions.mentions, "mentions", GET_AND_POST),
        Page("erase/mentions/finish/", mentions.finish, "mentions_finish", POST),
        Page("import-export/", transfer.transfer, "transfer", GET_AND_POST),
        Page("import-export/download/", transfer.download, "transfer_download", POST),
        Page("import-export/imports/<uuid:import_id>/", transfer.report, "import"),
        Page(
            "import-export/imports/<uuid:import_id>/take-back/",
            transfer.take_import_back,
            "import_take_back",
            POST,
            is_large=True,
        ),
        Page(
            "import-export/uploads/<uuid:upload_id>/",
            transfer.preview,
            "upload",
            GET_AND_POST,
            is_large=True,
        ),
        Page(
            "import-export/uploads/<uuid:upload_id>/discard/",
            transfer.discard,
            "upload_discard",
            POST,
        ),
        Page("inspector/", inspector.inspector, "inspector", GET_AND_POST),
        Page("inspector/checks/<uuid:check_id>/", inspector.inspect_check, "inspect_check"),
        Page("inspector/lesson/", lesson.lesson, "inspector_lesson", GET_AND_POST),
        Page("inspector/lines/<uuid:line_id>/", inspector.inspect_line, "inspect_line"),
        Page("inspector/save/", inspector.save, "save_check", POST),
        Page("notes/", lists.notes, "notes", GET_AND_POST),
        Page("notes/<uuid:note_id>/", detail.note, "note"),
        Page("notes/<uuid:note_id>/edit/", editor.edit, "note_edit", GET_AND_POST),
        Page(
            "notes/<uuid:note_id>/erase/", erasure.erase_end_users_note, "note_erase", GET_AND_POST
        ),
        Page("notes/<uuid:note_id>/received/", received.received, "note_received"),
        Page("notes/<uuid:note_id>/restore/", editor.restore, "note_restore", POST),
        Page("notes/<uuid:note_id>/revert/", editor.revert, "note_revert", POST),
        Page("notes/<uuid:note_id>/revisions/", RevisionAdmin.view, "note_revisions", GET_AND_POST),
        Page("notes/<uuid:note_id>/revisions/<int:number>/", detail.revision, "note_revision"),
        Page("notes/<uuid:note_id>/trash/", editor.move_to_trash, "note_trash", POST),
        Page("notes/new/", editor.new_note, "note_new", GET_AND_POST),
        Page("notes/preview/", editor.preview, "note_preview", POST),
        Page("notes/trash/", TrashAdmin.view, "trash", GET_AND_POST),
        Page("notes/trash/add/", bulk.trash_ticked, "notes_trash", POST),
        Page("notes/trash/restore/", bulk.restore_ticked, "notes_restore", POST),
        Page("receipts/<uuid:recall_id>/", receipts.receipt, "receipt"),
        Page("review/", queue.queue, "review"),
        Page("review/<uuid:proposal_id>/", queue.proposal, "proposal", GET_AND_POST),
        Page("review/decide/", queue.decide_ticked, "review_decide", POST),
        Page("review/flagged/", flagged.flagged, "flagged"),
        Page("review/flagged/clear/", flagged.clear, "flags_clear", POST),
        Page("review/spaces/", modes.modes, "review_modes"),
        Page("review/spaces/<uuid:space_id>/", modes.set_mode, "review_mode", POST),
    ),
    *open_to(
        Audience.ADMINS,
        Page("admin-keys/", AdminKeyAdmin.view, "admin_keys"),
        Page("admin-keys/<uuid:key_id>/revoke/", admin_keys.revoke, "admin_key_revoke", POST),
        Page("admin-keys/new/", admin_keys.new_key, "admin_key_new", GET_AND_POST),
        Page(
            "agents/audit/retention/",
            export_and_retention.retention,
            "audit_retention",
            GET_AND_POST,
        ),
        Page("apps/<uuid:app_id>/hand-over/", apps.hand_over, "app_hand_over", POST),
        Page("erase/mentions/ask/", mentions.ask, "mentions_ask", POST),
        Page("erase/mentions/withdraw/", mentions.withdraw, "mentions_withdraw", POST),
        Page("judge/preview/", judge.preview_page, "judge_preview", GET_AND_POST),
        Page("judge/trace/<uuid:recall_id>/", judge.trace_page, "judge_trace"),
        Page("members/", MembershipAdmin.view, "members"),
        Page("members/<uuid:member_id>/", members.member, "member", GET_AND_POST),
        Page("members/<uuid:member_id>/remove/", members.remove, "member_remove", POST),
        Page("members/domains/<uuid:domain_id>/", domains.admission, "domain", GET_AND_POST),
        Page(
            "members/invitations/<uuid:invitation_id>/withdraw/",
            members.withdraw,
            "invitation_withdraw",
            POST,
        ),
        Page("members/invite/", members.invite, "invite", GET_AND_POST),
        Page("oauth/", oauth.policy, "oauth", GET_AND_POST),
        Page("spaces/", SpaceAdmin.view, "spaces"),
        Page("spaces/<uuid:space_id>/", spaces.space, "space"),
        Page("spaces/<uuid:space_id>/grants/<uuid:member_id>/", spaces.grant, "grant", POST),
        Page("spaces/new/", spaces.new_space, "space_new", GET_AND_POST),
    ),
    *open_to(Audience.OPERATORS, Page("system/", system.system, "system")),
]
# These also serve an end user's memory, by the same name with `end_user_id` as the first argument.
ALSO_FOR_END_USERS = {
    *("note_new", "notes_trash", "notes_restore", "trash", "transfer_download"),
    *("pins", "pin_add", "pin_choose", "pin_reply", "pin_suggestions"),
    *("review", "review_decide", "flagged", "flags_clear"),
}
pages += [
    for_end_users(Page("", lists.notes, "end_user", GET_AND_POST)),
    *(for_end_users(page) for page in pages if page.name in ALSO_FOR_END_USERS),
]
navigation = [
    Nav("agents", "Agents", "agent", Section.AGENTS, 10),
    Nav("apps", "Apps", "users", Section.AGENTS, 15),
    Nav("agents_audit", "Audit", "activity", Section.AGENTS, 20),
    Nav("inspector", "Inspector", "inspect", Section.AGENTS, 30),
    Nav("checks", "Checks", "checklist", Section.AGENTS, 40),
    Nav("notes", "Notes", "note", Section.MEMORY, 10),
    Nav("review", "Review", "shield", Section.MEMORY, 12),
    Nav("conflicts", "Conflicts", "copy", Section.MEMORY, 17),
    Nav("pins", "Pinned context", "pin", Section.MEMORY, 20),
    Nav("transfer", "Import and export", "upload", Section.MEMORY, 30),
    Nav("erase", "Erase", "erase", Section.MEMORY, 40),
    Nav("members", "Members", "users", Section.ORGANIZATION, 10),
    Nav("spaces", "Spaces", "space", Section.ORGANIZATION, 20),
    Nav("oauth", "OAuth", "lock", Section.ORGANIZATION, 26),
    Nav("admin_keys", "Admin keys", "key", Section.ORGANIZATION, 90),
    Nav("system", "System", "server", Section.SERVER),
]

# Under /api/v1/.
urlpatterns = [
    *(path(f"tools/{name}", view_for(tool), name=name) for name, tool in TOOLS.items()),
    path("schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("admin/", include("memory.api.admin.urls")),
    re_path(r"^(?P<path>[\s\S]*)$", no_such_route),
]
