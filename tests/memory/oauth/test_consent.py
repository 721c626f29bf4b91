"""The consent page, and an organization's switch."""

import pytest
from django.test import Client

from heartwood.classification import Level
from memory.models import Token
from tests.support.forms import OpenForm
from tests.support.oauth import ISSUER, REDIRECT, OAuthClient, answer_in, way_back
from tests.support.people import Person


def test_only_the_way_to_consent_leaves_a_popup_its_opener(owner):
    def policy_of(reply):
        return reply["Cross-Origin-Opener-Policy"]

    expired_form = Client(enforce_csrf_checks=True).post("/console/login/")

    assert (expired_form.status_code, policy_of(expired_form)) == (403, "unsafe-none")
    for path in ("/console/", "/console/agents/", "/console/oauth/", "/nowhere"):
        assert policy_of(owner.console().get(path)) == "same-origin"


def test_the_agent_gets_what_the_member_chose(helper, owner, team):
    owner.agent().create_note(body="The kiln is in the cellar.", classification="public")
    for level in ("public", "internal"):
        owner.agent().create_note(body=f"A {level} kiln.", space="team", classification=level)
    chosen = {"name": "Potter", "scope": "read", "clearance": Level.PUBLIC.value, "spaces": "team"}

    agent = helper.connect(owner, **chosen)

    assert [each["text"] for each in agent.recall(query="kiln")["results"]] == ["A public kiln."]
    assert "create_note" not in agent.tools()
    console = owner.console()
    assert "Connected by OAuth" in console.get("/console/agents/").text
    page = console.get(f"/console/agents/{agent.token.id}/").text
    assert all(words in page for words in ("Potter", "Helper", "127.0.0.1:8787"))
    assert "YOUR_TOKEN" not in page


def test_both_answers_carry_the_state_and_the_issuer(helper, owner):
    cancelled = answer_in(helper.consent_form(owner).send(cancel="yes"))
    assert not Token.objects.exists()
    allowed = helper.consent_form(owner).send()

    assert cancelled == {"error": "access_denied", "state": "the state", "iss": ISSUER}
    assert way_back(allowed).startswith(f"{REDIRECT}?code=")
    assert answer_in(allowed).items() > {"state": "the state", "iss": ISSUER}.items()
    assert "form-action 'self';" in allowed["Content-Security-Policy"] + ";"


@pytest.mark.parametrize(
    ("asked", "given"),
    [("read", "read"), ("write", "read write"), (None, "read write"), ("read openid", "read")],
)
def test_a_client_is_offered_no_more_than_it_asks_for(helper, owner, asked, given):
    reply = helper.exchange(answer_in(helper.consent_form(owner, scope=asked).send())["code"])

    assert reply.json()["scope"] == given


def test_a_member_can_give_no_more_than_they_have(helper, owner, outsider):
    form = helper.consent_form(owner, scope="read")

    for changes in [
        {"agent-scope": "write"},
        {"agent-clearance": Level.RESTRICTED.value},
        {"agent-spaces": "closed"},
        {"organization": "globex"},
    ]:
        assert "Return to the client" not in form.send(**changes).text

    assert not Token.objects.exists()


def test_a_member_who_was_demoted_meanwhile_is_told_so_in_words(helper, owner):
    form = helper.consent_form(owner)
    owner.user.memberships.update(clearance=Level.PUBLIC)

    assert "That level is not open to you now." in form.send().text
    assert not Token.objects.exists()


def test_the_organization_is_the_one_that_the_form_showed(helper, owner, outsider):
    Person(outsider.organization, "owner")
    form = helper.consent_form(owner, organization="globex")

    form.console.post("/console/switch/", {"organization": "acme"})
    form.send()

    assert Token.objects.get().organization == outsider.organization


def test_connecting_again_suggests_a_free_name_and_reloading_makes_no_twin(helper, owner):
    helper.connect(owner)
    form = helper.consent_form(owner)

    form.send()

    assert "has a live token named" in form.send().text
    assert sorted(Token.objects.values_list("name", flat=True)) == ["Helper", "Helper 2"]


def test_an_unknown_client_or_redirect_is_never_returned_to(helper, owner):
    elsewhere = [
        *("https://elsewhere.example/callback", f"{REDIRECT}/more", f"{REDIRECT}?more"),
        *("http://127.0.0.1:x/callback", "http://[", "javascript:alert(1)", [REDIRECT, REDIRECT]),
    ]
    for changes in [
        *({"redirect_uri": each} for each in elsewhere),
        *({"client_id": each} for each in (None, "unknown", "https://[", "a\0b")),
    ]:
        page = helper.ask(owner, **changes)

        assert page.status_code == 400, changes
        assert "Return to the client" not in page.text


def test_a_faulty_request_is_explained_and_returns_only_on_a_click(helper, owner):
    for changes, error in [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "x" * 200}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
    ]:
        page = helper.ask(owner, **changes)

        assert page.status_code == 400
        assert answer_in(page).items() >= {"error": error, "iss": ISSUER}.items()
        assert "http-equiv" not in page.text


def test_no_parameter_skips_the_question(helper, owner):
    helper.connect(owner)

    page = helper.ask(owner, approval_prompt="auto", prompt="none", connection="x", nonce="n" * 300)

    assert "Allow</button>" in page.text
    assert Token.objects.count() == 1


def test_a_clients_name_stays_one_line_of_text(owner):
    helper = OAuthClient.register(client_name="<b>Cl\u202eaude\n\0\ud800" + "!" * 500)

    page = helper.ask(owner).text

    assert "&lt;b&gt;Claude !!!" in page
    assert "Any client can take any name" in page
    assert len(helper.connect(owner).token.name) == 80


def test_turning_oauth_off_revokes_its_agents_in_that_organization_alone(
    helper, owner, org_admin, outsider, agent, rows
):
    elsewhere = OAuthClient.register().connect(outsider)
    connected = helper.connect(owner)
    left_open = helper.consent_form(owner)

    assert owner.console().post("/console/oauth/", {"turn": "off"}).status_code == 403
    OpenForm(org_admin.console(), "/console/oauth/").send()

    assert connected.refused("whoami").status == 401
    assert helper.refresh().status_code == 400
    for page in (left_open.send(), helper.ask(owner)):
        assert "has turned OAuth off" in page.text
        assert "Allow</button>" not in page.text
    assert agent.whoami()
    assert elsewhere.whoami()

    OpenForm(org_admin.console(), "/console/oauth/").send()

    assert connected.refused("whoami").status == 401
    assert helper.connect(owner).whoami()
    assert [row["data"] for row in rows("oauth.set")] == [{"on": False}, {"on": True}]
