"""An app's end users in Agents → Audit and in the inspector."""

import csv
from dataclasses import dataclass

import pytest

from audit.models import Entry
from heartwood.classification import Level
from memory.accounts.apps import hand_over
from memory.accounts.members import change_member
from memory.accounts.tokens import revoke_token
from memory.erasure.end_users import erase_end_user
from memory.models import RecallCheck
from tests.memory.retrieval_audit.support import AUDIT
from tests.support.end_users import end_user_of
from tests.support.pages import words
from tests.support.work import queries_of

ADA, BEN = "=ada<b>@example.com", "ben@example.com"
QUERY = "favourite tea"
INSPECTOR = "/console/inspector/"


@dataclass
class Call:
    end_user_id: str
    note_id: str
    line: str


@pytest.fixture
def calls(shop, team, run_background):
    def call(name, title):
        served = shop.serving(name)
        note_id = served.create_note(title=title, body="Their favourite tea.")["note_id"]
        line = f"{INSPECTOR}lines/{served.recall(query=QUERY)['recall_id']}/"
        return Call(str(end_user_of(shop, name).id), note_id, line)

    made = call(ADA, "Oolong"), call(BEN, "Rooibos")
    run_background()
    return made


def exported(person, query=""):
    text = b"".join(person.console().get(f"{AUDIT}export/{query}")).decode("utf-8-sig")
    return [
        (row["app"], row["end_user"], row["hit_1_title"])
        for row in csv.DictReader(text.splitlines())
    ]


def test_lines_name_the_end_user_and_showing_their_titles_is_recorded(owner, calls, rows):
    ada, ben = calls
    page = owner.console().get(AUDIT)
    assert [row.end_user.name for row in page.context["rows"]] == [BEN, ADA]
    assert ADA not in page.text
    assert "Oolong" in page.text
    assert page.client.get(page.context["rows"][0].end_user.url).status_code == 200

    page.client.get(
        AUDIT, {"end_user": ben.end_user_id}, headers={"HX-Request": "true", "HX-Target": "lines"}
    )
    page.client.get(AUDIT, {"tool": "search"})
    assert exported(owner, f"?end_user={ada.end_user_id}") == [("shop", f"'{ADA}", "Oolong")]

    assert [row["data"] for row in rows("read.titles")] == [
        {
            "end_user_ids": sorted(each.end_user_id for each in shown),
            "note_ids": sorted(each.note_id for each in shown),
        }
        for shown in (calls, [ben], [ada])
    ]
    assert not Entry.objects.filter(row__contains="example.com").exists()


def test_finding_an_end_user_with_the_box_is_recorded(owner, calls, rows):
    for name in (BEN, "nobody"):
        owner.console().post(f"{AUDIT}end-user/", {"app": "shop", "name": name})

    found = [row["actor"].get("end_user_id") for row in rows("read.end_user_ids")]
    assert found == [calls[1].end_user_id, None]


def test_the_box_turns_an_id_into_a_filter_for_the_owner_alone(owner, org_admin, calls):
    def find(person, name):
        fields = {"app": "shop", "name": name, "tool": "recall"}
        return person.console().post(f"{AUDIT}end-user/", fields, follow=True)

    page = find(owner, f" {BEN} ")
    assert (
        page.redirect_chain[0][0] == f"{AUDIT}?tool=recall&end_user={calls[1].end_user_id}#history"
    )
    assert [row.end_user.name for row in page.context["rows"]] == [BEN]

    for person, name in [(owner, BEN.upper()), (owner, "é"), (owner, ""), (org_admin, BEN)]:
        page = find(person, name)
        assert page.redirect_chain == [(f"{AUDIT}?tool=recall", 302)]
        assert "no end user with exactly this ID" in words(page)
    assert BEN not in org_admin.console().get(AUDIT, {"end_user": calls[1].end_user_id}).text
    assert owner.console().get(AUDIT, {"end_user": BEN}).status_code == 400


def test_a_former_owner_sees_no_ids_or_titles(owner, teammate, org_admin, shop, calls, rows):
    hand_over(actor=org_admin.actor, app=shop.token.app, to=teammate.membership)
    console, ben = owner.console(), calls[1]

    for filters in ({}, {"end_user": ben.end_user_id}):
        page = console.get(AUDIT, filters)
        assert "An end user" in words(page)
        assert not any(each in page.text for each in (BEN, "Rooibos", ben.note_id, ben.line))
    assert exported(owner) == [("", "", "")] * 2
    assert console.get(ben.line).status_code == 404
    assert console.post(INSPECTOR, {"query": QUERY, "end_user": ben.end_user_id}).status_code == 404
    assert rows("read.titles") == []


def test_a_title_above_the_owners_clearance_is_not_shown(owner, org_admin, calls):
    rights = {"is_admin": False, "clearance": Level.PUBLIC}
    change_member(actor=org_admin.actor, membership=owner.membership, **rights)
    page = owner.console().get(AUDIT)
    assert BEN in page.text
    assert "Rooibos" not in page.text


def test_the_page_asks_no_more_for_more_end_users(owner, shop, calls, run_background):
    def queries_after(names):
        for name in names:
            shop.serving(name).create_note(body="Their favourite tea is green.")
            shop.serving(name).recall(query=QUERY)
            shop.serving(name).recall(query="Do you ship to Peru?")
        run_background()
        console = owner.console()
        return len(queries_of(lambda: console.get(AUDIT)))

    assert queries_after("ab") == queries_after("cdef")


@pytest.mark.parametrize("is_revoked", [False, True])
def test_a_line_is_replayed_with_its_end_users_rights(owner, agent, shop, calls, rows, is_revoked):
    agent.create_note(title="Darjeeling", body="The owner's favourite tea.")
    shared = agent.create_note(body="Our customers' favourite tea.", space="team")["note_id"]
    if is_revoked:
        revoke_token(actor=owner.actor, token=shop.token)
    ben = calls[1]

    page = owner.console().get(ben.line)

    found = {str(row.note_id) for row in page.context["run"]["board"].rows}
    assert found == {ben.note_id, shared}
    assert f'name="end_user" value="{ben.end_user_id}"' in page.text
    assert list(page.context["form"].agents) == ([] if is_revoked else [str(shop.token.id)])
    [row] = rows("read.inspection")
    assert (row["actor"]["kind"], row["actor"]["end_user_id"]) == ("person", ben.end_user_id)


def test_the_inspector_shows_one_end_user_to_their_owner_and_saves_no_check(
    transactional_db, owner, org_admin, shop, calls, rows
):
    ada, ben = calls
    fields = {"end_user": ben.end_user_id, "needed": [ada.note_id, ben.note_id]}
    asked, console = fields | {"query": QUERY, "find": "Oolong tea"}, owner.console()

    assert "Rooibos" in console.post(INSPECTOR, fields).text
    assert [row["data"]["note_ids"] for row in rows("read.titles")] == [[ben.note_id]]
    page = console.post(INSPECTOR, asked)
    assert ada.note_id not in page.text
    assert "Save as check" not in page.text

    refused = console.post(f"{INSPECTOR}save/", asked)
    assert (refused.status_code, "after their erasure" in refused.text) == (400, True)
    assert console.post(f"{INSPECTOR}save/", asked | {"end_user": ""}).status_code == 400
    assert not RecallCheck.objects.exists()

    assert org_admin.console().post(INSPECTOR, asked).status_code == 404
    assert console.post(INSPECTOR, asked | {"end_user": BEN}).status_code == 404
    erase_end_user(actor=owner.actor, end_user=end_user_of(shop, BEN))
    assert console.post(INSPECTOR, asked).status_code == 404
