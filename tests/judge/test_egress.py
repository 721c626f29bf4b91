import uuid
from concurrent.futures import Future

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heartwood.classification import Level
from judge.egress import scanner
from judge.egress.check import MEMORY_BYTES, QUERY_BYTES, check
from judge.egress.patterns import secret_kinds
from judge.egress.scrubber import scrub
from judge.egress.text import normalize
from judge.values import JudgeCandidate
from tests.judge.samples import DISGUISED_SECRETS, PRIVATE_KEY, REVEALED_BY_SCRUBBING, SECRETS

pytestmark = pytest.mark.any_database


def candidate(text, **fields):
    defaults = {"title": "", "body": text, "classification": Level.INTERNAL, "personal_data": False}
    return JudgeCandidate(
        note_id=uuid.uuid4(), revision=1, passage=text, score=0.5, **defaults | fields
    )


def decide(*candidates, query="How do we deploy?", ceiling=Level.INTERNAL, seconds=300):
    return check(query, candidates, ceiling=ceiling, seconds=seconds)


@pytest.mark.parametrize("name", SECRETS | DISGUISED_SECRETS)
def test_a_secret_anywhere_holds_the_whole_recall_back(name):
    text = (SECRETS | DISGUISED_SECRETS)[name]
    clean, in_body, in_title = candidate("Fine."), candidate(text), candidate("Fine.", title=text)

    decision = decide(clean, in_body, in_title)
    assert decision.reason == "secret"
    assert decision.blocking_notes == [in_body.note_id, in_title.note_id]
    assert (decision.query, decision.memories) == ("", ())

    decision = decide(clean, query=text)
    assert (decision.reason, decision.query_blocks) == ("secret", True)


@pytest.mark.parametrize("name", SECRETS)
def test_the_quick_look_knows_the_common_kinds(name):
    assert secret_kinds(SECRETS[name])


def test_a_secret_outside_the_matching_passage_counts():
    middle_of_the_key = PRIVATE_KEY.splitlines()[1]
    assert decide(candidate(middle_of_the_key, body=PRIVATE_KEY)).reason == "secret"


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, reverted in de89370.",
        "Run 550e8400-e29b-41d4-a716-446655440000 and 41111111-1111-1111-1111-111111111111",
        "Upgrade v2.3.10 to 10.15.7, react@18.2.0 and 1.4.0+20260301",
        "From 2026-03-01T23:30:00-08:00 to 01/03/2026 10:15, or 2026-03-01 12:00:00 +0100",
        "Migration 20261225053245 ran at 1798176765 (1798176765123 ms)",
        "Listen on 0.0.0.0:8000, 192.168.100.200:5432 and ports 8000-8010, 443 8080 3000",
        "INC-4012 and ERR_CONN_42 cost 1,250,000.00, up +12.5%",
        "The password is stored in Vault. A password is required. Passwords are rotated.",
        "Password reset links last 24 hours, and the password policy is strict about length.",
        "Set DATABASE_URL=postgres://app:${DB_PASSWORD}@db/app and API_KEY=<your key>",
        "api_key = os.environ['WEATHER_API_KEY'] and password: ********",
        "We use bearer authentication, and the token is refreshed hourly.",
        "The cache key is 550e8400-e29b-41d4-a716-446655440000; max_tokens: 4096",
        "See http://localhost:8000/users/@me and pip install scikit-learn",
        "支付数据库重试三次 Größe café",
    ],
)
def test_ordinary_technical_text_passes_untouched(text):
    decision = decide(candidate(text), query=text)
    assert (decision.reason, decision.findings) == (None, {})
    assert (decision.query, decision.memories) == (text, [text])
    assert secret_kinds(text) == []


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("dana.o'neil+ops@mail.example.co.uk", "email"),
        ("jörg@büro.example", "email"),
        ("dana%40example.com", "email"),
        ("da\u200bna＠example.com", "email"),
        ("+1 415 555 2671", "phone"),
        ("+14155552671", "phone"),
        ("+44 (0)20 7946 0958", "phone"),
        ("+49-30-901820", "phone"),
        ("(415) 555-2671", "phone"),
        ("555-123-4567", "phone"),
        ("415.555.2671", "phone"),
        ("415\u2011555\u20112671", "phone"),
        ("020 7946 0958", "phone"),
        ("06 12 34 56 78", "phone"),
        ("4111 1111 1111 1111", "card"),
        ("5555-5555-5555-4444", "card"),
        ("378282246310005", "card"),
        ("٤١١١١١١١١١١١١١١١", "card"),
        ("DE89 3704 0044 0532 0130 00", "iban"),
        ("GB82WEST12345698765432", "iban"),
        ("BE68 5390 0754 7034", "iban"),
        ("078-05-1120", "ssn"),
    ],
)
def test_contact_details_and_account_numbers_become_placeholders(value, kind):
    decision = decide(candidate(f"Use {value} from now on."), query=f"Whose is {value}?")
    assert decision.memories == [f"Use [{kind.upper()}] from now on."]
    assert decision.query == f"Whose is [{kind.upper()}]?"
    assert decision.findings == {kind: 2}


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("In 2025 4111 1111 1111 1111 123 was used", "In 2025 [CARD] 123 was used"),
        ("+1 415 555 2671 24 hours a day", "[PHONE] 24 hours a day"),
        ("Phone: 4155552671, SSN 078051120", "Phone: [PHONE], SSN [SSN]"),
        ("a@example.com,b@example.com", "[EMAIL],[EMAIL]"),
    ],
)
def test_values_are_told_from_their_neighbours(text, scrubbed):
    assert scrub(text)[0] == scrubbed


def test_labels_come_first_and_the_ceiling_is_inclusive():
    confidential = candidate(SECRETS["github"], classification=Level.CONFIDENTIAL)
    personal = candidate("Likes tea.", personal_data=True)

    decision = decide(personal, confidential)
    assert (decision.reason, decision.blocking_notes) == ("over_ceiling", [confidential.note_id])
    assert decision.findings == {"over_ceiling": 1, "personal_data": 1}
    assert decide(personal, confidential, ceiling=Level.CONFIDENTIAL).reason == "personal_data"
    assert decide(confidential, ceiling=Level.CONFIDENTIAL).reason == "secret"


def test_what_scrubbing_uncovers_is_caught_by_the_second_scan():
    decision = decide(candidate(REVEALED_BY_SCRUBBING))
    assert (decision.reason, decision.findings) == ("still_sensitive", {"email": 1, "card": 1})


def test_no_cut_leaves_half_of_a_value():
    card = "4111 1111 1111 1111"
    at_the_trim = "x" * (MEMORY_BYTES - 12) + f" {card}"
    # These shrink so much that the end of the stretch that is scrubbed comes into view.
    addresses = f"{'a' * 60}@example.com " * 49
    at_the_window = [f"{addresses}{'y' * shift} {card} and on" for shift in range(0, 24, 4)]
    cut_title = candidate(f"Pay with {card}", title="Pay with 4111 1111 11…")

    long_note = f"{'Filler. ' * 200}Pay with {card} or ask.{' Filler.' * 200}"
    cut_passages = [candidate(each, body=long_note) for each in ("with 4111 1111", "1111 or ask.")]

    decision = decide(cut_title, *cut_passages, *map(candidate, [at_the_trim, *at_the_window]))
    assert decision.memories[1:3] == ["with [CARD]", "[CARD] or ask."]
    assert decision.reason is None
    assert not any("4111" in memory for memory in decision.memories)


def test_a_title_goes_with_its_text():
    decision = decide(candidate("Three times.", title="Retry policy"))
    assert decision.memories == ["Retry policy\nThree times."]


@settings(max_examples=150)
@given(st.text(st.characters(), max_size=40), st.integers(1, 300))
def test_any_text_is_refused_for_cause_or_fits_the_limits(piece, repeats):
    decision = decide(candidate(piece * repeats, title=piece), query=piece * repeats)
    assert decision.detail is None
    assert len(decision.query.encode()) <= QUERY_BYTES
    assert all(len(memory.encode()) <= MEMORY_BYTES for memory in decision.memories)


@given(st.uuids(), st.binary(min_size=20, max_size=20), st.datetimes(), st.integers(1, 65535))
def test_identifiers_are_never_scrubbed(identifier, commit, moment, port):
    text = f"{identifier} at {commit.hex()} on {moment:%Y-%m-%d %H:%M:%S} via host:{port}"
    assert scrub(normalize(text)) == (text, {})


def test_a_scanner_that_is_cold_or_broken_refuses(monkeypatch):
    loading = Future()
    monkeypatch.setattr(scanner, "warm", lambda: loading)
    decision = decide(candidate("Fine."), seconds=0.01)
    assert (decision.reason, decision.detail) == ("egress_refused", "scanner_not_ready")

    loading.set_exception(RuntimeError())
    decision = decide(candidate("Fine."))
    assert (decision.reason, decision.detail) == ("egress_refused", "check_failed")
