"""The bytes of a request to Jev, and their hash."""

import hashlib
import hmac
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.conf import settings

from heartwood.datadir import read_or_create_key

QUESTION = "Does `memory` help answer `query`?"
CRITERIA = {
    "true": "It gives information that the query asks for.",
    "false": "It is unrelated, or only shares the topic.",
}

# Chains hold hashes made with these for ever.
HASH_PURPOSE = b"heartwood judge request v1"
KEY_PURPOSE = b"heartwood judge organization key v1"


def question_names(count: int) -> list[str]:
    """Questions are named by position, so that no note ID leaves."""
    return [f"m{position}" for position in range(count)]


def encode(*, query: str, memories: Sequence[str], model: str) -> bytes:
    questions = {
        name: {
            "type": "noul",
            "instructions": {"memory": memory, "question": QUESTION},
            "criteria": CRITERIA,
        }
        for name, memory in zip(question_names(len(memories)), memories, strict=True)
    }
    body = {"state": {"query": query}, "model": model, "questions": questions}
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def texts(body: bytes) -> list[str]:
    """The query and the memories in an encoded request."""
    decoded = json.loads(body)
    memories = [each["instructions"]["memory"] for each in decoded["questions"].values()]
    return [decoded["state"]["query"], *memories]


@dataclass(frozen=True)
class Seal:
    """`hash` is SHA-256 of the opening and then the bytes. The opening is never stored."""

    hash: str
    key_id: str
    opening: str = field(repr=False)


def seal(organization_id: UUID, body: bytes) -> Seal:
    """A plain hash of a short query could be guessed, so this one takes a key from outside the
    database. Handing over one opening lets an outsider check one copy, and no other."""
    key = hmac.digest(installation_key(), KEY_PURPOSE + b"\x00" + organization_id.bytes, "sha256")
    opening = hmac.digest(key, HASH_PURPOSE + b"\x00" + body, "sha256")
    return Seal(
        hash=hashlib.sha256(opening + body).hexdigest(),
        key_id=hashlib.sha256(key).hexdigest()[:8],
        opening=opening.hex(),
    )


def installation_key() -> bytes:
    return read_or_create_key(settings.KEY_DIR / "judge.key").encode()
