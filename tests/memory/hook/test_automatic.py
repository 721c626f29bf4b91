"""How the server treats a recall that nobody asked for."""

from audit.models.retrieval import BlindSpot, Capture, Line, QueryTally
from tests.judge.conftest import jev, notes, opt_in, ranking_of  # noqa: F401
from tests.judge.samples import GITHUB_TOKEN
from tests.memory.retrieval_audit.support import AUDIT, tables_holding

RUNBOOK = """\
# Rotating the certificate

The load balancer's certificate expires each spring. Order its successor from the registrar a month
ahead, and keep the old key until every region has the new chain.

Option 2 is to let the provider renew it, which costs more and needs no window for maintenance.
"""


def test_it_is_never_sent_to_the_judge(agent, opt_in, notes, jev):  # noqa: F811
    opt_in("on")
    query = "When do we deploy the payments service?"

    reply = agent.recall(query=query, automatic=True)

    assert (ranking_of(reply), jev.received) == (("local", "automatic"), [])
    assert agent.explain_recall(recall_id=reply["recall_id"])["settings"]["automatic"]
    assert ranking_of(agent.recall(query=query)) == ("jev", None)


def test_it_is_labelled_in_the_audit_and_shows_no_gap(agent, owner, run_background):
    agent.create_note(body=RUNBOOK)
    badge = '<span class="badge">automatic</span>'

    def ask_twice(**arguments):
        for query in ["commit and push", "Which registrar do we use?"] * 2:
            agent.recall(query=query, **arguments)
        awaits_a_second_look = Capture.objects.filter(review_due=True).exists()
        run_background()
        return awaits_a_second_look, BlindSpot.objects.exists(), QueryTally.objects.exists()

    assert ask_twice(automatic=True) == (False, False, False)
    assert ask_twice() == (True, True, True)
    assert Line.objects.count() == 8
    assert owner.console().get(AUDIT).text.count(badge) == 4


def test_a_prompt_with_a_secret_is_kept_nowhere(agent):
    refusal = agent.refused("recall", query=f"Push with {GITHUB_TOKEN}", automatic=True)

    assert (refusal.status, GITHUB_TOKEN in refusal.message) == (400, False)
    assert tables_holding(GITHUB_TOKEN.casefold()) == set()


def test_a_word_or_two_in_common_is_not_strong(agent):
    agent.create_note(body=RUNBOOK)

    def support(query, **arguments):
        return agent.recall(query=query, **arguments)["support"]

    assert (support("option 2"), support("option 2", automatic=True)) == ("strong", "weak")
    assert support("rotate the certificate", automatic=True) == "strong"
