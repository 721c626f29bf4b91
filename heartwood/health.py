"""The state of the installation's parts, for `/healthz` and the operators' page."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe


class State(StrEnum):
    OK = "ok"
    DEGRADED = "degraded"
    DOWN = "down"


@dataclass(frozen=True)
class Finding:
    """`detail` is shown without signing in, so it names no organization, person or path."""

    state: State
    detail: str = ""
    # False for a part that is turned off, and so neither works nor fails.
    in_use: bool = True


Probe = Callable[[], Finding]

_probes: dict[str, Probe] = {}


def probe(name: str) -> Callable[[Probe], Probe]:
    """Add a quick check to the health report. Only `DOWN` takes a server out of service."""

    def register(check: Probe) -> Probe:
        _probes[name] = check
        return check

    return register


def findings() -> dict[str, Finding]:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM heartwood_organization LIMIT 1")
        return {"database": Finding(State.OK)} | {name: run() for name, run in _probes.items()}
    except DatabaseError:
        return {"database": Finding(State.DOWN, "The database does not answer.")}


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    report = findings()
    worst = max((finding.state for finding in report.values()), key=list(State).index)
    return JsonResponse(
        {
            "status": worst,
            "checks": {name: finding.state for name, finding in report.items()},
            "warnings": [each.detail for each in report.values() if each.state is not State.OK],
        },
        status=503 if worst is State.DOWN else 200,
    )
