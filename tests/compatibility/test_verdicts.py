"""Format 1 counted a filtered call as empty or as answered. An upgrade counts it as filtered."""

import json

import pytest

from tests.compatibility.recording import shell

pytestmark = pytest.mark.slow

FILE_AS_FORMAT_1 = """
from uuid import uuid4
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from audit.retrieval.tallies import digest, query_key
from heartwood.models import Organization, User

model = MigrationLoader(connection).project_state(("audit", "0002_initial")).apps.get_model
now = timezone.now()
trail = model("audit.Trail").objects.create(
    organization_id=Organization.objects.create(slug="acme").id,
    owner_id=User.objects.create(username="ada").id,
)
for evidence, count in [("found", 1), ("filtered", 1), ("filtered", 0), ("missing", 0)]:
    model("audit.Line").objects.create(
        id=uuid4(), trail=trail, time=now, token_id=uuid4(), agent_name="coder", tool="recall",
        query="retries", evidence=evidence, count=count, empty=not count,
    )
counts = {"trail": trail, "calls": 4, "empty": 2}
model("audit.QueryTally").objects.create(key=query_key("retries"), query="retries", **counts)
model("audit.DayTally").objects.create(
    key=digest(now.date(), "coder"), day=now.date(), agent_name="coder", **counts
)
"""
READ_TODAY = """
import json
from audit.models.retrieval import DayTally, Line, QueryTally

tallies = [DayTally.objects.get(), QueryTally.objects.get()]
print(json.dumps({
    "verdicts": sorted(line.verdict for line in Line.objects.all()),
    "tallies": [[each.answered, each.weak, each.filtered, each.empty] for each in tallies],
}))
"""


def test_lines_get_verdicts_and_tallies_agree_with_them(fresh):
    fresh.manage("migrate", "heartwood")
    fresh.manage("migrate", "audit", "0002")
    shell(fresh, FILE_AS_FORMAT_1)

    fresh.manage("migrate")

    assert json.loads(shell(fresh, READ_TODAY)) == {
        "verdicts": ["answered", "empty", "filtered", "filtered"],
        "tallies": [[1, 0, 2, 1]] * 2,
    }


def test_a_process_of_format_1_can_still_file_lines_after_the_upgrade(fresh):
    fresh.manage("migrate")

    shell(
        fresh,
        FILE_AS_FORMAT_1 + 'model("audit.BlindSpot").objects.create(trail=trail, missed_at=now)',
    )

    verdicts = json.loads(shell(fresh, READ_TODAY))["verdicts"]
    assert verdicts == ["answered", "empty", "filtered", "filtered"]
