"""The request's bytes and the client, against our fake, the vendor's SDK and an outside mock."""

import hashlib
import ssl
import uuid
from datetime import timedelta
from email.utils import format_datetime
from ipaddress import ip_address

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from django.utils import timezone
from jevcompat.mock import MockConfig, Running
from typesafe_sdk import TypeSafeClient

from judge.calls import client, request
from tests.support.jev import API_KEY, MODEL, FakeJev

pytestmark = pytest.mark.any_database

QUERY = 'Größe of the "café" 支付?\n\t🙂 \\ </script>'
MEMORIES = ["The café is small.", "The definitive size: 12 m²\u2028"]


def ask(seconds=60, model="jev-1.14.0"):
    body = request.encode(query=QUERY, memories=MEMORIES, model=model)
    return client.ask(body, questions=len(MEMORIES), seconds=seconds).result()


def with_first_answer(first):
    return lambda answer: answer | {"answers": answer["answers"] | {"m0": first}}


def test_the_vendors_sdk_sends_the_same_bytes(jev):
    reply = ask()
    questions = {
        f"m{position}": {
            "type": "noul",
            "instructions": {"memory": memory, "question": "Does `memory` help answer `query`?"},
            "criteria": request.CRITERIA,
        }
        for position, memory in enumerate(MEMORIES)
    }
    with TypeSafeClient(api_key=API_KEY, base_url=jev.url) as sdk:
        sdk.system_one({"query": QUERY}, questions, model="jev-1.14.0")

    ours, theirs = jev.received
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
    for header in ("authorization", "content-type"):
        assert ours.headers[header] == theirs.headers[header]
    assert (reply.reason, reply.model, reply.request_id) == (None, MODEL, "req_1")
    assert reply.probabilities[0] < reply.probabilities[1] == 0.99


def test_the_independent_mock(jev, settings):
    config = MockConfig(key=API_KEY)
    with Running(config) as mock:
        settings.TYPESAFE_BASE_URL = mock.url
        reply = ask(model="jev-1.13.0")
        assert (reply.reason, reply.model, len(reply.probabilities)) == (
            None,
            "jevcompat-mock-0.1",
            2,
        )
        assert reply.input_tokens > 0

        reply = ask(model="no-such-model")
        assert (reply.reason, reply.status, reply.request_id) == ("http_error", 400, "req_mock")

        faults = ["xssi-200", "first-question-only", "extra-answer", "boolean-type", "noul-range"]
        for fault in faults:
            config.faults = {fault}
            assert ask(model="jev-1.13.0").reason == "malformed_answer", fault
        for harmless in ["no-usage", "float-usage", "nan", "unprefixed-extra"]:
            config.faults = {harmless}
            assert ask(model="jev-1.13.0").reason is None, harmless

        config.busy_every = 1
        assert ask(model="jev-1.13.0").reason == "rate_limited"
    assert config.requests == 12


@pytest.mark.parametrize("noul", [7.5, -0.1, "0.5", True, None, float("nan"), [0.5]])
def test_only_a_probability_is_an_answer(jev, noul):
    jev.answer(altered=with_first_answer({"type": "noul", "noul": noul}))
    reply = ask()
    assert (reply.reason, reply.probabilities) == ("malformed_answer", ())


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff", b"[]", b"null", b'{"answers": []}', b"[" * 100_000, b" " * 300_000],
    ids=lambda content: repr(content[:16]),
)
def test_nonsense_is_a_malformed_answer(jev, content):
    jev.send(content)
    assert ask().reason == "malformed_answer"


def test_words_echoed_in_place_of_identifiers_are_dropped(jev):
    jev.answer(
        altered=lambda answer: answer | {"model": QUERY, "usage": {"input_tokens": 10**30}},
        headers={"x-typesafe-request-id": "you asked about the cafe"},
    )
    reply = ask()
    assert (reply.reason, reply.model, reply.request_id, reply.input_tokens) == (None,) * 4


@pytest.mark.parametrize("status", [400, 401, 403, 413, 422, 500, 529])
def test_an_error_is_not_retried(jev, status):
    jev.refuse(status)
    reply = ask()
    assert (reply.reason, reply.status, reply.request_id) == ("http_error", status, "req_1")
    assert len(jev.received) == 1


def test_no_redirect_or_plain_proxy_takes_a_request_elsewhere(jev, monkeypatch):
    with FakeJev() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        jev.refuse(307, {"Location": f"{elsewhere.url}/v1/systemone"})
        assert ask().reason == "http_error"
    assert (len(jev.received), elsewhere.received) == (1, [])


def self_signed_certificate(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=fake")
    now, day = timezone.now(), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    return path


def test_over_tls_only_a_trusted_host_gets_the_request(jev, settings, tmp_path, monkeypatch):
    certificate = self_signed_certificate(tmp_path / "fake.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    secure = FakeJev()
    secure.socket = tls.wrap_socket(secure.socket, server_side=True)
    settings.TYPESAFE_BASE_URL = secure.url.replace("http:", "https:")
    monkeypatch.setenv("no_proxy", "*")
    with secure:
        assert (ask().reason, secure.received) == ("connection_failed", [])

        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setattr(client, "_tls", client._tls.__wrapped__)
        assert (ask().reason, len(secure.received)) == (None, 1)
        secure.drip()
        assert ask(seconds=0.3).reason == "timeout"


def test_the_deadline_is_a_total(jev):
    jev.drip()
    reply = ask(seconds=1)
    assert (reply.reason, reply.request_id) == ("timeout", "req_1")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "7", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": "7", "retry-after-ms": "soon"}, 7),
        ({"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        ({"Retry-After": "999999999"}, 3600),
        ({"Retry-After": "nan"}, None),
        ({"Retry-After": "-1"}, None),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert client.retry_after(httpx2.Headers(headers)) == seconds


def test_retry_after_as_a_date():
    moment = format_datetime(timezone.now() + timedelta(minutes=10), usegmt=True)
    assert 500 < client.retry_after(httpx2.Headers({"Retry-After": moment})) <= 600


def test_the_hash_needs_the_organizations_key(settings, tmp_path):
    ours, theirs, body = uuid.uuid4(), uuid.uuid4(), b'{"state":{}}'
    seal = request.seal(ours, body)
    assert seal == request.seal(ours, body)
    assert seal.hash == hashlib.sha256(bytes.fromhex(seal.opening) + body).hexdigest()
    assert seal.opening != request.seal(ours, body + b" ").opening
    assert seal.hash != request.seal(theirs, body).hash

    settings.KEY_DIR = tmp_path
    assert seal.hash != request.seal(ours, body).hash
