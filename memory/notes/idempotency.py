"""Idempotency keys: a write that is sent again returns what it made the first time."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from django.db import IntegrityError

from heartwood.actor import Actor
from heartwood.errors import Conflict
from memory.access import Access
from memory.models import EndUser, IdempotencyRecord, Revision


@dataclass(frozen=True)
class IdempotencyKey:
    """Digests of the caller's key, and of the request that it came with. Keys are per token."""

    key: str
    request: str

    @classmethod
    def of(cls, access: Access, key: str, request: str) -> Self:
        """Each end user has keys of their own. Refuses to repeat a write that was erased."""
        end_user_id = access.actor.end_user_id
        texts = (f"{end_user_id}{key}" if end_user_id else key, request)
        made = cls(*(hashlib.sha256(text.encode()).hexdigest() for text in texts))
        if access.end_user and access.end_user.is_lately_erased:
            erased = EndUser.objects.filter(id=str(end_user_id)).values_list("erased_writes")
            if any(made.request in digests for (digests,) in erased):
                raise Conflict.about(
                    "idempotency_key", "This write was made before, and has been erased since."
                )
        return made


def earlier_result(actor: Actor, key: IdempotencyKey | None) -> Revision | None:
    return earlier_results(actor, [key]).get(key) if key else None


def earlier_results(
    actor: Actor, keys: Iterable[IdempotencyKey | None]
) -> dict[IdempotencyKey, Revision]:
    wanted: dict[str, IdempotencyKey] = {}
    for each in filter(None, keys):
        if wanted.setdefault(each.key, each) != each:
            raise key_reused()
    if not wanted:
        return {}
    results = {}
    for record in IdempotencyRecord.objects.filter(
        token_id=actor.token_id,
        key_digest__in=wanted,  # type: ignore[misc]
    ).select_related("revision"):
        if wanted[record.key_digest].request != record.request_digest:
            raise key_reused()
        results[wanted[record.key_digest]] = record.revision
    return results


def remember_results(
    actor: Actor, results: Iterable[tuple[IdempotencyKey | None, Revision]]
) -> None:
    try:
        IdempotencyRecord.objects.bulk_create(
            IdempotencyRecord(
                token_id=actor.token_id,  # type: ignore[misc]  # Only tools take keys.
                key_digest=key.key,
                request_digest=key.request,
                revision=revision,
            )
            for key, revision in results
            if key
        )
    except IntegrityError:
        # A true retry waits for the same space's lock, so this was a write to another space.
        raise key_reused() from None


def key_reused() -> Conflict:
    return Conflict.about(
        "idempotency_key", "It was already used with other arguments. Use a new key for each write."
    )
