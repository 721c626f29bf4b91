"""What stands for a long note: whole blocks under their own headings, with every cut shown."""

import random
import re

import pytest

from tests.memory.tools.support import NOTES, places, write

FILLER = "\n\n".join(NOTES["wiki"]["body"].split("## Customers\n\n")[1:] * 2)
# Of a note this long, only parts are read from the database.
HUGE = "".join(f"## Clients {n}\n\n{FILLER}\n\n" for n in range(6))


def text_for(agent, query, **settings):
    return agent.recall(query=query, **settings)["results"][0]["text"]


def test_a_row_comes_with_its_header(agent):
    write(agent, NOTES["shipping"], NOTES["limits"])
    shipping, limits = (NOTES[name]["body"].splitlines() for name in ("shipping", "limits"))

    for query, header, row in [
        ("What is the fee for Portugal?", shipping[0], "| Portugal | 3 | 58 | 7 | 1670 |"),
        ("Weight cap in Denmark", shipping[0], "| Denmark | 8 | 26 | 7 | 1110 |"),
        ("How many replicas does willow have?", limits[0], "| willow | 76 | 574 | 3 | 52 |"),
    ]:
        snippet = agent.search(query=query)["results"][0]["snippet"]
        for text in (text_for(agent, query), text_for(agent, query, budget_words=70), snippet):
            assert (text.splitlines()[0], row in text.splitlines()) == (header, True), query
        assert "| … |" in text_for(agent, query, budget_words=70)


@pytest.mark.parametrize("saved", [str, lambda body: "\ufeff" + body.replace("\n", "\r\n")])
@pytest.mark.any_database
def test_a_passage_comes_under_its_own_heading(agent, saved):
    write(agent, NOTES["environments"] | {"body": saved(NOTES["environments"]["body"])})
    rates = {"Production": "ten minutes", "Staging": "week", "Preview": "day", "Sandbox": "month"}

    for name in rates:
        text = text_for(agent, f"How often is the {name.lower()} database backed up?")
        sections = dict(re.findall(r"## (\w+)\s(.*?)(?=## |\Z)", text, re.DOTALL))
        shown = {
            each: re.findall("backed up every (.*?),", body) for each, body in sections.items()
        }
        assert shown.pop(name) == [rates[name]]
        assert all(found in ([], [rates[other]]) for other, found in shown.items())
        assert text.lstrip("\ufeff").startswith("## ")


@pytest.mark.parametrize("before", ["", HUGE], ids=["short", "huge"])
@pytest.mark.any_database
def test_steps_stay_whole_and_come_first(agent, before):
    body = NOTES["wiki"]["body"]
    write(agent, NOTES["wiki"] | {"body": before + body})
    steps = body[body.index("## Rotating") : body.index("\n\n## Customers")]

    assert text_for(agent, "How do I rotate the signing key?").startswith(steps)
    assert steps in text_for(agent, "When is the printout shredded?")


def test_a_rule_keeps_the_exception_that_follows_it(agent):
    rule = "Use Keycloak for all authentication of staff, in every internal web tool."
    exception = "The one thing left out is the cloud console, which has hardware tokens."
    write(agent, f"# Decisions\n\n{HUGE}## Access\n\n{rule}\n\n{exception}\n\n## More\n\n{FILLER}")

    text = text_for(agent, "Should we use Keycloak for authentication?")

    assert text == f"# Decisions\n\n…\n\n## Access\n\n{rule}\n\n{exception}"


@pytest.mark.any_database
def test_code_stays_whole_or_is_closed_where_it_is_cut(agent):
    lines = [f"# step {n}\nmigrate --shard {n} --wait" for n in range(40)]
    lines[20] = "# thaw the ledger\nledgerctl unfreeze --all"
    code = "\n".join(["~~~sh", *lines, "~~~"])
    write(agent, f"## Intro\n\n{FILLER}\n\n## Moving\n\nRun this on the bastion:\n\n{code}\n")

    whole = text_for(agent, "How do I unfreeze the ledger?")
    cut = text_for(agent, "How do I unfreeze the ledger?", budget_words=150)

    assert whole == f"## Moving\n\nRun this on the bastion:\n\n{code}"
    assert lines[20] in cut
    assert (cut.endswith("\n…\n~~~"), cut.count("~~~")) == (True, 2)


@pytest.mark.any_database
def test_an_item_or_a_row_comes_with_the_line_that_announces_it(agent):
    warning, step = (
        "Never do any of this in production:",
        "- Run flushall to clear sessions.",
    )
    items = "\n".join(f"- {each}" for each in NOTES["unrelated"] * 3)
    table = NOTES["shipping"]["body"]
    write(agent, f"# Rules\n\n{FILLER}\n\n{warning}\n\n{items}\n{step}")
    write(
        agent,
        f"Old rates, no longer valid.\n\n{table}\n\nCurrent rates:\n\n{table.replace('1670', '9')}",
    )

    rule = text_for(agent, "How do I clear sessions?")
    old, current = text_for(agent, "What is the weight cap for Portugal?").split("Current rates:")

    assert rule.index(warning) < rule.index(step)
    assert warning in agent.search(query="How do I clear sessions?")["results"][0]["snippet"]
    assert ("no longer valid" in old, "| 1670 |" in old, "| 7 | 9 |" in current) == (True,) * 3


@pytest.mark.any_database
def test_a_line_comes_under_what_it_is_nested_in(agent):
    keys = "".join(f"  setting_number_{n}: some value of {n}\n" for n in range(150))
    bullets = "".join(f"  - {each}\n" for each in NOTES["unrelated"] * 3)
    rows = "".join(f"   | tree{n} | {n} | 1 |\n" for n in range(120))
    write(
        agent,
        f"```yaml\nstaging:\n{keys}production:\n{keys}  pool_size: 50\n```",
        f"- Oslo office\n{bullets}- Lima office\n{bullets}  - The doormat hides a spare key.",
        "1. Look it up:\n\n   | Service | Timeout | Replicas |\n   |---|---|---|\n"
        f"{rows}   | willow | 76 | 3 |\n2. Apply it.",
        f"## Shed\n\n{FILLER}\n\n<h2>Orchard</h2>\nQuinces are picked in October.\n\n{FILLER}",
    )

    for query, parent, line in [
        ("pool_size", "production:", "\n  pool_size: 50"),
        ("What is under the doormat?", "- Lima office", "hides a spare key"),
        ("How many replicas does willow have?", "| Service | Timeout |", "| willow | 76 | 3 |"),
        ("When are quinces picked?", "<h2>Orchard</h2>", "picked in October"),
    ]:
        text = text_for(agent, query)
        assert text.index(parent) < text.index(line), query


@pytest.mark.any_database
def test_steps_under_their_own_subheadings_all_come(agent):
    verbs = ["Log in", "Make a pair", "Upload it", "Wait", "Switch over", "Tell people", "Shred it"]
    steps = "".join(f"\n\n### Step {n}\n\n{verb}." for n, verb in enumerate(verbs, start=1))
    write(agent, f"## Clients\n\n{FILLER}\n\n## Rotate the key{steps}\n\n## More\n\n{FILLER}")

    assert text_for(agent, "How do I rotate the key?") == f"## Rotate the key{steps}"


@pytest.mark.any_database
def test_the_best_note_gets_the_words_and_weak_ones_a_third_of_the_budget(agent):
    key = "The signing key is kept offline, and a second person must be there when it is used. "
    others = [f"# Page {name}\n\n{key * 5}\n\n{FILLER}" for name in "ABCDEFG"]
    ids = write(agent, NOTES["wiki"], *others)
    query = "How do I rotate the signing key, and when is the previous pair revoked?"

    reply = agent.recall(query=query)

    assert places(reply, ids)[0] == 0
    assert reply["words"] <= 500
    assert "a third of the word budget" in reply["dropped"][0]["detail"]
    assert len(agent.recall(query=query, budget_words=5000)["results"]) == 8


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.any_database
def test_every_line_of_an_excerpt_stands_under_the_headings_that_it_has_in_the_note(agent, seed):
    chance, lines, path, paths = random.Random(seed), [], [], {}
    facts = [f"{fact} (fact {n})" for n, fact in enumerate(NOTES["unrelated"] * 8)]
    for number, fact in enumerate(facts):
        if chance.random() < 0.25:
            level = chance.randint(1, 4)
            path = [each for each in path if each.index(" ") < level]
            path.append(f"{'#' * level} Part {number}")
            lines += ["", path[-1]]
        lines += [*chance.choice([[], [""]]), chance.choice(["", "- ", "1. ", "> "]) + fact]
        paths[number] = path
    write(agent, "\n".join(lines))

    for fact in NOTES["unrelated"][:8]:
        budget, path = chance.choice([80, 200, 1500]), []
        reply = agent.recall(query=fact, budget_words=budget)
        assert 0 < reply["words"] <= budget
        for line in reply["results"][0]["text"].splitlines():
            if line.startswith("#"):
                path = [*(each for each in path if each.index(" ") < line.index(" ")), line]
            for number in re.findall(r"\(fact (\d+)\)", line):
                assert path == paths[int(number)]
