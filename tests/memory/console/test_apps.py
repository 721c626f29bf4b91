"""Making an app's token, the app's own page, and what admins may do there."""

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from memory.console.apps.pages import PAGE_SIZE
from memory.models import PERSONAL, App, EndUser, Note, Space
from tests.support.agents import Agent
from tests.support.end_users import end_user_of
from tests.support.forms import OpenForm
from tests.support.pages import words

ADA = "ada@example.com"


def url(page, *arguments):
    return reverse(f"admin:{page}", args=arguments)


def add_end_users(app, names):
    """All with the same moment of their first write, which paging must tell apart."""
    now = timezone.now()
    added = EndUser.objects.bulk_create(
        EndUser(app=app, name=name, digest=EndUser.digest_of(app.id, name), first_write_at=now)
        for name in names
    )
    Space.objects.bulk_create(
        Space(id=each.id, organization=app.organization, slug=PERSONAL, end_user=each)
        for each in added
    )


@pytest.fixture
def app(shop):
    return shop.token.app


@pytest.mark.parametrize(
    ("ticked", "said"),
    [([], "End users can read no project space."), (["team"], "can read the project space team .")],
)
def test_an_apps_token_shares_only_the_spaces_that_are_ticked(owner, team, ticked, said):
    console = owner.console()
    form = OpenForm(console, f"{url('agent_new')}?app=shop")
    form.action += "?app=shop"

    created = form.send(name="bot", spaces=ticked)

    spaces = Agent(created.context["secret"]).serving(ADA).whoami()["spaces"]
    assert spaces == [PERSONAL, *ticked]
    for page in (created, console.get(url("agent", created.context["token"].id))):
        assert said in words(page)
        assert url("app", App.objects.get(name="shop").id) in page.text
        assert all("Heartwood-End-User" in setup.code for setup in page.context["setups"])


@pytest.mark.parametrize("name", ["shop", "not a name", ""])
def test_a_name_that_is_taken_or_unfit_makes_no_token(teammate, app, name):
    typed = {"name": "bot", "app": name, "scope": "write", "clearance": 1}

    reply = teammate.console().post(f"{url('agent_new')}?app=", typed)

    assert list(reply.context["form"].errors) == ["app"]
    assert not teammate.user.tokens.exists()


def test_only_the_owner_lets_it_write_to_projects(owner, org_admin, team, shop, app):
    fact = {"body": "We open at nine.", "space": "team"}
    form = OpenForm(owner.console(), url("app", app.id), url("app_writes", app.id))

    assert org_admin.console().post(form.action, {"projects": "write"}).status_code == 403
    assert shop.serving(ADA).refused("create_note", **fact).status == 403
    form.send(projects="write")
    shop.serving(ADA).create_note(**fact)
    form.send(projects="read")
    assert shop.serving(ADA).refused("create_note", **fact).status == 403


def test_an_end_user_is_found_by_their_exact_id_and_each_try_is_recorded(owner, shop, app, rows):
    shop.serving(ADA).create_note(body="On the Pro plan.")
    console, ada_id = owner.console(), end_user_of(shop, ADA).id

    found = console.post(url("app", app.id), {"end_user": ADA})
    missed = console.post(url("app", app.id), {"end_user": ADA.upper()})

    assert found.url == url("end_user", ada_id)
    assert "shop has no end user with exactly this ID." in words(missed)
    hit, miss, listing = rows("read.end_user_ids")
    assert hit["actor"]["end_user_id"] == str(ada_id)
    assert [row["data"]["count"] for row in (hit, miss, listing)] == [1, 0, 1]


def test_paging_misses_nobody_even_if_the_last_one_shown_is_erased(owner, app):
    names = [f"customer-{number}" for number in range(2 * PAGE_SIZE + 1)]
    add_end_users(app, names)
    console, query, listed = owner.console(), "", []

    while query is not None:
        page = console.get(f"{url('app', app.id)}?{query}").context
        listed += [each.name for each in page["end_users"]]
        page["end_users"][-1].delete()
        query = page.get("older")

    assert sorted(listed) == sorted(names)
    for position in ("", "x", f"{10**30}.{app.id}", "1.x"):
        assert console.get(url("app", app.id), {"after": position}).status_code == 400


def test_an_admin_sees_every_app_and_erases_by_id_but_reads_nothing(org_admin, teammate, shop, app):
    shop.serving(ADA).create_note(body="On the Pro plan.")
    console = org_admin.console()
    assert "shop owner 1 Read only" in words(console.get(url("apps")))
    assert "No apps yet" in words(teammate.console().get(url("apps")))
    assert teammate.console().post(url("app", app.id), {"end_user": ADA}).status_code == 404
    form = OpenForm(console, url("app", app.id))
    assert ADA not in form.page.text

    preview = form.send(end_user=ADA)

    assert "Notes 1 Revisions 1" in words(preview)
    assert "Pro plan" not in preview.text
    erasure = OpenForm(console, preview, url("end_user_erase", end_user_of(shop, ADA).id))
    assert teammate.console().post(erasure.action, erasure.fields).status_code == 404
    erasure.send()
    assert not Note.objects.exists()


def test_an_app_whose_owner_left_is_handed_over(owner, org_admin, teammate, shop, app):
    shop.serving(ADA).create_note(title="Plan", body="On the Pro plan.")
    console, member_id = org_admin.console(), owner.membership.id
    removal = OpenForm(console, url("member", member_id), url("member_remove", member_id))
    assert "Their app shop stops working until an admin hands it over." in removal.page.text
    assert "has left" not in words(console.get(url("index")))

    removal.send()

    assert "The owner of the app shop has left" in words(console.get(url("index")))
    assert "owner Has left" in words(console.get(url("apps")))

    form = OpenForm(console, url("app", app.id), url("app_hand_over", app.id))
    assert "Choose a member" in words(form.send(to=member_id))
    form.send(to=teammate.membership.id)

    assert "has left" not in words(console.get(url("index")))
    assert "Plan" in words(teammate.console().get(url("end_user", end_user_of(shop, ADA).id)))


@pytest.mark.any_database
def test_no_page_does_more_work_for_more_end_users(org_admin, owner, team):
    """SQLite counts the steps of its statements, which a scan multiplies."""
    shop = org_admin.agent(app_name="shop")
    note_id = shop.serving(ADA).create_note(body="In\u200bvisible")["note_id"]
    app, ada_id, console = shop.token.app, end_user_of(shop, ADA).id, org_admin.console()
    add_end_users(app, map(str, range(2 * PAGE_SIZE)))
    pages = [
        *map(url, ["index", "apps", "agents", "agent_new", "notes", "trash", "pins", "transfer"]),
        *map(url, ["review", "flagged", "review_modes", "conflicts"]),
        *map(url, ["members", "invite", "spaces", "chain"]),
        *(f"{url('erase')}?by={selector}" for selector in ("space", "user")),
        *(url(page, ada_id) for page in ("end_user", "pins", "review", "end_user_erase")),
        url("app", app.id),
        f"{url('app', app.id)}?{console.get(url('app', app.id)).context['older']}",
        url("member", owner.membership.id),
        url("space", team.id),
        *(url(page, note_id) for page in ("note", "note_erase")),
        *(
            console.post(url("erase"), {"by": by, by: value}).context["reload_as"]
            for by, value in [("user", "owner"), ("space", "team")]
        ),
    ]

    def steps_of(page):
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        try:
            assert console.get(page).status_code == 200
        finally:
            connection.connection.set_progress_handler(None, 1)
        return len(steps)

    for page in pages:  # Loads the indexes, and fills the chain's first page.
        console.get(page)
    before = {page: steps_of(page) for page in pages}
    add_end_users(app, map(str, range(1000, 3000)))

    growth = {page: steps_of(page) - before[page] for page in pages}
    assert not {page: steps for page, steps in growth.items() if steps >= 2000}
