"""What every page gets from the frame: errors, headers, and lists that stay in scope."""

import pytest
from django.db import OperationalError
from django.test import Client

from heartwood.models import User
from tests.support.people import Person

HTMX = {"HX-Request": "true", "HX-Current-URL": "http://testserver/console/agents/"}


def test_pages_are_never_cached_and_allow_no_inline_script(owner):
    response = owner.console().get("/console/")

    assert "no-store" in response["Cache-Control"]
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_the_navigation_offers_only_what_the_viewer_may_open(owner, org_admin):
    assert "/console/members/" in org_admin.console().get("/console/").text
    assert "/console/members/" not in owner.console().get("/console/").text


def test_an_operator_without_a_membership_sees_no_organization(owner, client):
    operator = User.objects.create_superuser("operator")
    client.force_login(operator, backend="django.contrib.auth.backends.ModelBackend")

    assert client.get("/console/").status_code == 200
    assert client.get("/console/agents/").status_code == 403
    assert client.get("/console/members/").status_code == 403


def test_htmx_is_sent_to_sign_in_as_a_whole_page(db, client):
    response = client.get("/console/agents/", headers=HTMX)

    assert response["HX-Redirect"] == "/console/login/?next=/console/agents/"


def test_what_is_sent_after_the_sign_in_has_ended_is_said_to_be_undone(db, client):
    path = "/console/notes/new/"

    stays = client.post(path, headers=HTMX)
    leaves = client.post(path, headers={"Referer": f"http://testserver{path}"}, follow=True)

    assert (stays.status_code, "HX-Redirect" in stays) == (401, False)
    assert "what you sent was not done" in leaves.text
    assert leaves.context["next"].endswith(path)


def test_a_page_is_not_saved_by_whoever_signs_in_next(owner, teammate):
    opened_by = HTMX | {"X-User": str(owner.user.id)}

    response = teammate.console().post("/console/notes/new/", headers=opened_by)

    assert (response.status_code, "opened by someone else" in response.text) == (409, True)


def test_htmx_gets_a_refusal_as_plain_text(owner):
    response = owner.console().get("/console/members/", headers=HTMX)

    assert (response.status_code, response["Content-Type"]) == (403, "text/plain; charset=utf-8")
    assert response.text == "Only an admin of the organization may open this page."


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/console/nowhere/", 404, "Nothing here"),
        ("/console/auth/group/", 404, "Nothing here"),
        ("/console/autocomplete/?app_label=memory&model_name=token", 404, "Nothing here"),
        ("/console/logout/", 405, "cannot be opened that way"),
        ("/console/agents/?q=%00", 400, "null character"),
        ("/console/agents/?digest__startswith=a", 400, "not understood"),
        ("/console/members/?user__password__startswith=p", 400, "not understood"),
        ("/console/members/?user__memberships__organization__slug=globex", 400, "not understood"),
    ],
)
def test_errors_are_pages_that_say_why(org_admin, path, status, words):
    response = org_admin.console().get(path)

    assert response.status_code == status
    assert words in response.text
    assert "console.css" in response.text


def test_a_form_without_its_csrf_token_changes_nothing(owner):
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = owner.console().cookies

    response = strict.post("/console/logout/")

    assert response.status_code == 403
    assert "This form has expired" in response.text


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(OperationalError, 503, "not answering"), (ZeroDivisionError, 500, "Something went wrong")],
)
def test_a_failure_is_a_page_without_details(owner, monkeypatch, error, status, words):
    def fail(user):
        raise error("inner detail")

    console = owner.console()
    console.raise_request_exception = False
    monkeypatch.setattr("heartwood.console.requests._memberships_of", fail)

    response = console.get("/console/")

    assert response.status_code == status
    assert words in response.text
    assert "inner detail" not in response.text


def test_a_list_is_searched_sorted_and_paged_in_a_fixed_number_of_queries(
    acme, org_admin, django_assert_max_num_queries
):
    for number in range(55):
        Person(acme, f"m{number:02}")
    console = org_admin.console()

    def names(query):
        with django_assert_max_num_queries(7):
            page = console.get(f"/console/members/?{query}", follow=False)
        return [str(member) for member in page.context["cl"].result_list]

    assert names("q=M5") == ["m50", "m51", "m52", "m53", "m54"]
    assert names("o=-0")[:2] == ["org-admin", "m54"]
    assert names("p=2") == ["m50", "m51", "m52", "m53", "m54", "org-admin"]


@pytest.mark.parametrize(
    "query", ["p=99", "p=x", "o=9.x.-", 'q="', "e=1", "_popup=1", "_to_field=id"]
)
def test_odd_list_addresses_are_no_server_error(org_admin, query):
    assert org_admin.console().get(f"/console/members/?{query}", follow=True).status_code < 500
