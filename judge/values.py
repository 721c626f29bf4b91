"""What goes into the judge and what comes out, and the words that its records use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from uuid import UUID

from django.db import models

from heartwood.classification import Level

MAX_CANDIDATES = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeCandidate:
    """`passage` is the stretch of `body` that matched best, for when the whole is too long."""

    note_id: UUID
    revision: int
    title: str = field(repr=False)
    passage: str = field(repr=False)
    body: str = field(repr=False)
    classification: Level
    personal_data: bool
    score: float


class Ranker(StrEnum):
    LOCAL = "local"
    JEV = "jev"


class RankerReason(StrEnum):
    """What a caller is told about why the order is local."""

    NOT_OPTED_IN = "not_opted_in"
    NO_CANDIDATES = "no_candidates"
    TRIAL = "trial"
    HELD_BACK = "held_back"
    TIMEOUT = "timeout"
    RATE_LIMITED = "rate_limited"
    ERROR = "error"
    OPERATOR_HOLD = "operator_hold"
    AUTOMATIC = "automatic"


@dataclass(frozen=True, slots=True, kw_only=True)
class Ordering:
    """The candidates' note IDs, best first, and who put them in that order.

    Call `follow_up` in the transaction that records the recall, before its chain row. If it raises
    `Unrecordable`, roll back, and record the recall with `unjudged` instead.
    """

    order: tuple[UUID, ...]
    ranker: Ranker = Ranker.LOCAL
    ranker_reason: RankerReason | None = None
    decision_id: UUID | None = None
    follow_up: Callable[[], object] = lambda: None

    @property
    def unjudged(self) -> "Ordering":
        return Ordering(order=self.order, ranker_reason=RankerReason.ERROR)


class Unrecordable(Exception):
    """The judge's own tables refused a row."""


class Reason(models.TextChoices):
    """Why a judged recall got no usable answer. Chain rows hold these values for ever."""

    OVER_CEILING = "over_ceiling", "A note is classified above the egress ceiling"
    PERSONAL_DATA = "personal_data", "A note is labelled as personal data"
    SECRET = "secret", "The query or a note seems to hold a secret"
    STILL_SENSITIVE = "still_sensitive", "Something sensitive was left after scrubbing"
    EGRESS_REFUSED = "egress_refused", "The policy said no, or the egress check failed"

    OPERATOR_HOLD = "operator_hold", "An operator has put the judge on hold"
    OPTED_OUT = "opted_out", "The judge was turned off before the request was sent"
    ERASED = "erased", "Data was erased before the request was sent"

    TIMEOUT = "timeout", "No answer came before the deadline"
    RATE_LIMITED = "rate_limited", "The service asked for fewer requests"
    HTTP_ERROR = "http_error", "The service answered with an error"
    MALFORMED_ANSWER = "malformed_answer", "The service's answer made no sense"
    CONNECTION_FAILED = "connection_failed", "The connection to the service failed"
    PAUSED = "paused", "Calls are paused after repeated failures"

    NO_KEY = "no_key", "The worker has no usable API key"
    NO_WORKER = "no_worker", "No worker took the request before the deadline"
    NO_BROKER = "no_broker", "The broker did not take the task"
    INTERRUPTED = "interrupted", "The server or the worker stopped or failed"
    OVERLOADED = "overloaded", "Too many trial recalls were waiting"

    @property
    def for_caller(self) -> RankerReason:
        if self in HOLD_BACK_REASONS:
            return RankerReason.HELD_BACK
        return _FOR_CALLER.get(self, RankerReason.ERROR)


HOLD_BACK_REASONS = (
    Reason.OVER_CEILING,
    Reason.PERSONAL_DATA,
    Reason.SECRET,
    Reason.STILL_SENSITIVE,
    Reason.EGRESS_REFUSED,
)

_FOR_CALLER = {
    Reason.OPERATOR_HOLD: RankerReason.OPERATOR_HOLD,
    Reason.OPTED_OUT: RankerReason.NOT_OPTED_IN,
    Reason.ERASED: RankerReason.HELD_BACK,
    Reason.TIMEOUT: RankerReason.TIMEOUT,
    Reason.NO_WORKER: RankerReason.TIMEOUT,
    Reason.RATE_LIMITED: RankerReason.RATE_LIMITED,
}


class Detail(models.TextChoices):
    """Which case of `egress_refused` it was."""

    OTHER_HOST = "other_host", "The judge's address is not the one that the policy names"
    POLICY_CHANGED = "policy_changed", "The policy changed before the request was sent"
    SCANNER_NOT_READY = "scanner_not_ready", "The secret scanner was still starting"
    CHECK_TOO_SLOW = "check_too_slow", "The egress check did not finish before the deadline"
    CHECK_FAILED = "check_failed", "The egress check failed"


@dataclass
class Reply:
    """All that is kept of a call. It has either `probabilities` or the `reason` for their lack."""

    reason: Reason | None = None
    status: int | None = None
    request_id: str | None = None
    retry_after: float | None = None
    model: str | None = None
    probabilities: tuple[float, ...] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None
    milliseconds: int | None = None
