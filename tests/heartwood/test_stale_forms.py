"""No form that changes rights, labels or the judge's policy can be sent from an outdated page.

Every route that takes a POST must have a story here, or be listed as changing none of those.
`test_every_route` holds the listed ones to their word.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, field
from threading import Barrier
from uuid import UUID

import pytest
from django.db import connection
from django.test import Client
from django.urls import resolve, reverse

from audit.events import all_events
from audit.models import Entry
from audit.retrieval.retention import set_retention
from heartwood.classification import Level
from heartwood.console.pages import all_pages
from judge.models import Mode
from judge.policies import set_policy
from memory.accounts.admin_keys import create_admin_key, revoke_admin_key
from memory.accounts.apps import hand_over
from memory.accounts.domains import allow_domain, set_admission
from memory.accounts.invitations import accept_invitation, invite, withdraw_invitation
from memory.accounts.members import change_member, remove_member
from memory.accounts.organizations import create_organization
from memory.accounts.spaces import set_grant, set_review
from memory.accounts.tokens import rename_token
from memory.inspector.checks import save_check
from memory.models import ReviewMode, Scope
from memory.notes.changes import Change, edit_note
from memory.oauth.connections import set_policy as set_oauth
from memory.recall.question import Question
from tests.support.end_users import end_user_of
from tests.support.forms import OpenForm
from tests.support.oauth import OAuthClient
from tests.support.people import Person
from tests.support.uploads import choices_on, preview, upload

CHANGE_NO_RIGHTS_OR_LABELS = {
    *("login", "logout", "password_change", "set_password", "switch_organization", "timezone"),
    *("sign_in_code", "two_step", "two_step_off", "sso_begin", "sso_link"),
    # It shows no terms, and reads them as it makes the member: see test_domains.
    "sso_join",
    *("notes", "trash", "note_revisions", "note_preview", "transfer_download"),
    *("inspector", "inspector_lesson", "checks", "run_checks", "delete_check"),
    *("blind_spot_check", "blind_spot_dismiss", "blind_spot_restore", "blind_spot_vouch"),
    *("chain_checkpoint", "chain_export", "chain_row_receipt", "chain_verify"),
    *("judge_copy", "judge_preview", "audit_clear", "audit_end_user", "pin_change"),
    *("note_trash", "note_restore", "notes_trash", "notes_restore"),
    *("mentions", "mentions_ask", "mentions_finish", "mentions_withdraw"),
    *("app", "end_user"),
    *("transfer", "upload_discard", "conflict_reopen"),
    # Each ticked item is compared with the state that was shown: see test_queue.
    *("review_decide", "flags_clear"),
}
HARMLESS_EVENTS = (
    *("read.", "chain.", "context.", "mentions.", "check.deleted", "note.trashed", "note.restored"),
    *("proposal.", "note.flags_cleared", "conflict.reopened"),
    *("retrieval_audit.cleared", "retrieval_audit.exported"),
    *("judge.previewed", "judge.copy_checked", "judge.prepared", "judge.recorded"),
)


def changes_in_the_chain():
    guarded = [name for name in all_events() if not name.startswith(HARMLESS_EVENTS)]
    return Entry.objects.filter(event__in=guarded).count()


@dataclass
class Story:
    """Someone fills in `form` with `typed`, and `meanwhile` happens before they send it."""

    form: OpenForm
    meanwhile: Callable[[], object]
    typed: dict = field(default_factory=dict)


class Stories:
    """Each method is named for the route that its form posts to."""

    def __init__(self, owner, admin, team):
        self._owner, self._admin, self._team = owner, admin, team
        self._other = Person(owner.organization, "other-admin", is_admin=True)
        self._agent = owner.agent("assistant")
        self._note = self._agent.create_note(body="First.", subject="Ada", space="team")["note_id"]
        self._agent.edit_note(note_id=self._note, operation="replace", content="Second.")

    def note_edit(self):
        form = _form(self._owner, _url("note_edit", self._note))
        return Story(form, self._protect_the_note, {"body": "Third."})

    def note_revert(self):
        page, action = _url("note_revision", self._note, 1), _url("note_revert", self._note)
        return Story(_form(self._owner, page, action), self._protect_the_note, {"number": 1})

    def conflict_settle(self):
        older, newer = (
            self._agent.remember_about_user(fact=f"The user's desk is on floor {n}.")["note_id"]
            for n in (3, 4)
        )
        form = _form(self._owner, _url("conflicts"), _url("conflict_settle", older, newer))
        edit = {"note_id": newer, "operation": "replace", "content": "The user has no desk."}
        return Story(form, lambda: self._agent.edit_note(**edit), {"keep": "newer"})

    def erase(self):
        preview = _form(self._admin, _url("erase")).send(subject="Ada")
        form = OpenForm(preview.client, preview)
        return Story(form, lambda: self._agent.create_note(body="Also about her.", subject="Ada"))

    def end_user_erase(self):
        ada = self._shop().serving("ada")
        ada.create_note(body="On the Pro plan.")
        form = _form(self._owner, _url("end_user_erase", end_user_of(ada, "ada").id))
        return Story(form, lambda: ada.create_note(body="Moved to Oslo."))

    def note_erase(self):
        ada = self._shop().serving("ada")
        note_id = ada.create_note(body="On the Pro plan.")["note_id"]
        form = _form(self._owner, _url("note_erase", note_id))
        return Story(form, lambda: ada.edit_note(note_id=note_id, title="Plan"))

    def app_hand_over(self):
        app = self._shop().token.app
        form = _form(self._admin, _url("app", app.id), _url("app_hand_over", app.id))
        return Story(form, lambda: self._hand_over(app), {"to": self._admin.membership.id})

    def upload(self):
        file = f"---\nnote_id: {self._note}\n---\nThird."
        shown = preview(self._owner, {"a.md": file}, space="team", overwrite="on")
        return Story(choices_on(shown), self._protect_the_note, {"import": "yes"})

    def import_take_back(self):
        """It needs no `seen`, because each note is compared with what the import left."""
        file = f"---\nnote_id: {self._note}\nnote_revision: 2\n---\nThird."
        run = upload(self._owner, {"a.md": file}, space="team").context["run"]
        form = _form(self._owner, _url("import", run.id), _url("import_take_back", run.id))
        return Story(form, self._protect_the_note)

    def save_check(self):
        def save(top_k, **which):
            asked = Question(query="Which one?", top_k=top_k)
            saving = {"membership": self._owner.membership, "token": None, "question": asked}
            return save_check(**saving, needed_ids=[self._note], **which)

        check = save(1)
        form = _form(self._owner, _url("inspect_check", check.id), _url("inspector"))
        form.action = _url("save_check")
        return Story(form, lambda: save(2, check_id=check.id), {"budget_words": 9})

    def member(self):
        form = _form(self._admin, _url("member", self._owner.membership.id))
        return Story(form, lambda: self._demote(self._owner), {"role": "admin"})

    def member_remove(self):
        member_id = self._owner.membership.id
        form = _form(self._admin, _url("member", member_id), _url("member_remove", member_id))
        return Story(form, lambda: self._demote(self._owner))

    def domain(self):
        domain = allow_domain(organization=self._team.organization, name="acme.example")
        terms = {"actor": self._other.actor, "domain": domain, "is_admitted": False}
        return Story(
            _form(self._admin, _url("domain", domain.id)),
            lambda: set_admission(**terms, barred_addresses=["sam@acme.example"]),
            {"is_admitted": "on"},
        )

    def grant(self):
        action = _url("grant", self._team.id, self._owner.membership.id)
        form = _form(self._admin, _url("space", self._team.id), action)
        return Story(form, lambda: self._grant(None), {"access": "read"})

    def agent(self):
        form = _form(self._owner, _url("agent", self._agent.token.id))
        return Story(form, self._rename_the_agent, {"name": "helper"})

    def agent_revoke(self):
        page = _url("member", self._owner.membership.id)
        form = _form(self._admin, page, _url("agent_revoke", self._agent.token.id))
        return Story(form, self._rename_the_agent)

    def agent_undo(self):
        form = _form(self._admin, _url("agent_undo", self._agent.token.id))
        return Story(form, self._protect_the_note)

    def judge(self):
        def set_ceiling(level):
            who = {"actor": self._other.actor, "organization_id": self._team.organization_id}
            set_policy(**who, mode=Mode.ON, ceiling=level)

        set_ceiling(Level.CONFIDENTIAL)
        form = _form(self._admin, _url("judge"))
        return Story(form, lambda: set_ceiling(Level.PUBLIC), {"mode": "trial"})

    def audit_retention(self):
        form = _form(self._admin, _url("audit_retention"))
        return Story(form, lambda: set_retention(actor=self._other.actor, days=365), {"days": 100})

    def proposal(self):
        self._review(ReviewMode.ALL)
        edit = self._agent.edit_note(note_id=self._note, operation="append", content="Third.")
        form = _form(self._admin, _url("proposal", edit["proposal_id"]))
        change = {"note_id": UUID(self._note), "change": Change(title="Newer")}
        return Story(form, lambda: edit_note(access=self._owner.access, **change))

    def review_mode(self):
        form = _form(self._admin, _url("review_modes"), _url("review_mode", self._team.id))
        return Story(form, lambda: self._review(ReviewMode.ALL), {"mode": "risky"})

    # These replace nothing, so they need no `seen`. What can lapse is the right to send them.

    def note_new(self):
        form = _form(self._owner, _url("note_new"))
        return Story(form, lambda: self._grant(Scope.READ), {"body": "New.", "space": "team"})

    def pin_add(self):
        form = _form(self._owner, _url("pin_choose", self._note), _url("pin_add"))
        return Story(form, lambda: self._grant(Scope.READ))

    def app_writes(self):
        app = self._shop().token.app
        form = _form(self._owner, _url("app", app.id), _url("app_writes", app.id))
        return Story(form, lambda: self._hand_over(app), {"projects": "write"})

    def agent_new(self):
        form = _form(self._owner, _url("agent_new"))
        return Story(form, lambda: self._demote(self._owner), {"name": "helper"})

    def space_new(self):
        typed = {"slug": "ops", "writers": self._owner.membership.id}
        leaving = {"actor": self._other.actor, "membership": self._owner.membership}
        return Story(_form(self._admin, _url("space_new")), lambda: remove_member(**leaving), typed)

    def invite(self):
        form = _form(self._admin, _url("invite"))
        return Story(form, lambda: self._demote(self._admin), {"label": "Sam", "role": "admin"})

    def admin_key_new(self):
        form = _form(self._admin, _url("admin_key_new"))
        return Story(form, lambda: self._demote(self._admin), {"name": "siem"})

    def admin_key_revoke(self):
        other = self._other
        key, _ = create_admin_key(actor=other.actor, membership=other.membership, name="siem")
        form = _form(self._admin, _url("admin_keys"), _url("admin_key_revoke", key.id))
        return Story(form, lambda: revoke_admin_key(actor=other.actor, key=key))

    def invitation_withdraw(self):
        invitation, _, secret, guest = self._invitation()
        form = _form(self._admin, _url("members"), _url("invitation_withdraw", invitation.id))
        return Story(form, lambda: accept_invitation(secret=secret, user=guest.user))

    def join(self):
        invitation, page, _, guest = self._invitation()
        withdrawal = {"actor": self._other.actor, "invitation": invitation}
        return Story(_form(guest, page), lambda: withdraw_invitation(**withdrawal))

    def connect(self):
        form = OAuthClient.register().consent_form(self._owner)
        return Story(form, lambda: set_oauth(actor=self._other.actor, turn_on=False))

    def oauth(self):
        form = _form(self._admin, _url("oauth"))
        return Story(form, lambda: OAuthClient.register().connect(self._owner))

    def _shop(self):
        return self._owner.agent("shop-bot", app_name="shop")

    def _hand_over(self, app):
        hand_over(actor=self._other.actor, app=app, to=self._other.membership)

    def _protect_the_note(self):
        self._agent.edit_note(note_id=self._note, personal_data=True)

    def _review(self, mode):
        set_review(actor=self._other.actor, space=self._team, mode=mode)

    def _demote(self, person):
        rights = {"is_admin": False, "clearance": Level.PUBLIC}
        change_member(actor=self._other.actor, membership=person.membership, **rights)

    def _grant(self, scope):
        member = self._owner.membership
        set_grant(actor=self._other.actor, space=self._team, membership=member, scope=scope)

    def _rename_the_agent(self):
        rename_token(actor=self._owner.actor, token=self._agent.token, name="production")

    def _invitation(self):
        invitation, link = invite(inviter=self._admin.membership, label="Sam")
        secret = link.split("/")[-2]
        guest = Person(create_organization(slug="elsewhere"), "guest")
        return invitation, _url("join", secret), secret, guest


def _url(route, *arguments):
    return reverse(f"admin:{route}", args=arguments)


def _form(person, page, action=None):
    return OpenForm(person.console(), page, action)


ROUTES = [name for name in vars(Stories) if not name.startswith("_")]


@pytest.fixture
def story(route, owner, org_admin, team, settings):
    settings.TYPESAFE_BASE_URL = "http://127.0.0.1:9"  # No story makes a recall.
    return getattr(Stories(owner, org_admin, team), route)()


def test_no_route_that_takes_a_post_is_forgotten():
    posted_to = {page.name for page in all_pages() if "POST" in page.methods}

    assert posted_to - CHANGE_NO_RIGHTS_OR_LABELS == set(ROUTES), "Write its story."


@pytest.mark.parametrize("route", ROUTES)
def test_a_fresh_form_makes_its_change(route, story):
    before = changes_in_the_chain()

    story.form.send(**story.typed)

    assert resolve(story.form.action.partition("?")[0]).url_name == route
    assert changes_in_the_chain() == before + 1


@pytest.mark.parametrize("route", ROUTES)
def test_a_stale_form_changes_nothing(route, story):
    story.meanwhile()
    before = changes_in_the_chain()

    reply = story.form.send(**story.typed)
    story.form.send(**story.typed, seen=None)

    assert changes_in_the_chain() == before
    if "seen" in story.form.fields:
        assert "meanwhile" in reply.text or "changed after the preview" in reply.text
        assert not story.form.is_refilled_by_back, "Old values would stand beside a new `seen`."


@pytest.mark.parametrize(
    ("route", "rival"),
    [
        ("note_edit", {"body": "Fourth."}),
        ("conflict_settle", {"keep": "older"}),
        ("member", {"clearance": Level.PUBLIC}),
        ("domain", {"clearance": Level.PUBLIC}),
        ("grant", {"access": "none"}),
        ("judge", {"ceiling": Level.PUBLIC}),
        ("agent", {"name": "scribe"}),
        ("audit_retention", {"days": 7}),
        ("save_check", {"top_k": 5}),
    ],
)
def test_of_two_forms_sent_at_once_only_one_counts(transactional_db, story, rival):
    before, together = changes_in_the_chain(), Barrier(2)

    def send(typed):
        form = copy(story.form)
        form.console = Client()
        form.console.cookies = story.form.console.cookies
        together.wait()
        form.send(**typed)
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(send, [story.typed, rival]))

    assert changes_in_the_chain() == before + 1


@pytest.mark.parametrize("route", ["member"])
def test_a_form_that_comes_back_with_a_mistake_is_still_stale(story, owner):
    story.meanwhile()
    corrected = OpenForm(story.form.console, story.form.send(role="neither"))

    fresh = OpenForm(corrected.console, corrected.send(role="admin"))

    assert (owner.actor.is_admin, owner.actor.clearance) == (False, Level.PUBLIC)
    fresh.send(role="admin")
    assert (owner.actor.is_admin, owner.actor.clearance) == (True, Level.PUBLIC)
