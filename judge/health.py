"""Whether the judge works. Its pages, Home, System and `/healthz` all ask here."""

from collections.abc import Iterator
from dataclasses import dataclass

from heartwood.health import Finding, State, probe
from judge.calls import breaker
from judge.egress import scanner
from judge.models import Mode, Policy
from judge.policies import configured_destination, opted_in


@dataclass(frozen=True)
class Problem:
    """Unless it `stops_requests`, text still leaves, though no answer may come back."""

    text: str
    stops_requests: bool = True

    def __str__(self) -> str:
        return self.text


def problems(policy: Policy) -> list[Problem]:
    """What keeps an organization from getting Jev's answers, or would if its judge were on."""
    found = list(_shared_problems())
    if policy.mode != Mode.OFF and policy.destination != configured_destination():
        moved = (
            f"The judge's address has changed from {policy.destination} to "
            f"{configured_destination()}. Nothing is sent until an admin saves the policy again."
        )
        found.insert(0, Problem(moved))
    return found


@probe("judge")
def judge_health() -> Finding:
    if not opted_in().exists():
        return Finding(State.OK, "No organization has opted in.", in_use=False)
    found = [problem.text for problem in _shared_problems()]
    if opted_in().exclude(destination=configured_destination()).exists():
        found.append(
            "TYPESAFE_BASE_URL is not the address that an organization agreed to. "
            "Nothing of theirs is sent until their admin saves the policy again."
        )
    if found:
        return Finding(State.DEGRADED, " ".join(["The judge is not working.", *found]))
    if breaker.state().failures:
        return Finding(State.OK, "The last call failed. Several in a row count as an outage.")
    return Finding(State.OK)


def _shared_problems() -> Iterator[Problem]:
    """Those of the whole installation. They name no organization or address."""
    from judge.calls import workers

    if obstacle := breaker.obstacle():
        yield Problem(f"{obstacle.label}. Nothing is sent for now.")
    if problem := workers.problem():
        yield Problem(f"{problem} Until an operator sees to that, recalls keep the local order.")
    if scanner.has_failed():
        yield Problem("The secret scanner cannot be loaded, so nothing is sent. The log says why.")
    # A pause that has run out proves nothing: only an answer shows that the service is back.
    service = breaker.state()
    if service.key_refused:
        refused = "The service refused the API key, and no call has succeeded since."
        yield Problem(f"{refused} An operator must check TYPESAFE_API_KEY.", stops_requests=False)
    elif service.failures >= breaker.FAILURES_BEFORE_PAUSE:
        failing = "Several calls in a row failed, and none has succeeded since."
        yield Problem(failing, stops_requests=False)
