import json
import uuid

import pytest

from audit.models import Entry
from tests.audit.chain.chains import rewrite, run


@pytest.fixture
def recalled(agent):
    agent.create_note(body="Deploys are frozen on Fridays.")
    return agent.recall(query="When are deploys frozen?")


def test_an_agent_gets_a_small_receipt_that_verifies(agent, recalled, tmp_path):
    receipt = agent.get_receipt(recall_id=recalled["recall_id"])
    path = tmp_path / "receipt.json"
    path.write_text(json.dumps(receipt))

    printed = run("verify_receipt", path, "--key", run("audit_key"))

    assert recalled["recall_id"] in printed
    assert recalled["results"][0]["note_id"] in printed
    assert "frozen" not in printed
    assert path.stat().st_size < 2000
    assert Entry.objects.latest("seq").event == "read.receipt"


def test_the_owner_downloads_the_same_receipt(owner, agent, recalled):
    download = owner.console().get(f"/console/receipts/{recalled['recall_id']}/")

    assert download["Content-Disposition"].startswith("attachment")
    assert download.json() == agent.get_receipt(recall_id=recalled["recall_id"])


def test_for_anyone_else_the_recall_does_not_exist(owner, teammate, outsider, agent, recalled):
    absent = agent.refused("get_receipt", recall_id=str(uuid.uuid4()))

    for person in (owner, teammate, outsider):
        refusal = person.agent().refused("get_receipt", recall_id=recalled["recall_id"])
        assert (refusal.status, refusal.message) == (404, absent.message)
    for person in (teammate, outsider):
        assert (
            person.console().get(f"/console/receipts/{recalled['recall_id']}/").status_code == 404
        )


def test_a_rewritten_row_gets_no_receipt(acme, agent, recalled):
    run("checkpoint")
    rewrite(acme, seq=Entry.objects.get(ref=recalled["recall_id"]).seq)

    assert agent.refused("get_receipt", recall_id=recalled["recall_id"]).status == 503
