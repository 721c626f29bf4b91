"""ChatGPT's and Claude's exports become threads."""

import io
import json
from uuid import uuid4
from zipfile import ZIP_BZIP2

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.models import Note
from memory.transfer import files
from memory.transfer.formats import json_stream
from memory.transfer.options import Options
from memory.transfer.plans import plan_import
from memory.transfer.report import ImportReport
from memory.transfer.sources import sources_at
from tests.memory.transfer.chats import NO_PARENT, at, chatgpt, claude, says, sends
from tests.memory.transfer.support import contents, export_notes, import_notes, save
from tests.memory.transfer.test_formats import read
from tests.support.uploads import notices, upload, zipped
from tests.support.work import peak_bytes

pytestmark = pytest.mark.any_database

TRIP = {
    "z": says("system", ""),
    "q": says("user", "Where should I stay in Porto?"),
    "first": says("assistant", "Try the airport hotel."),
    "again": says("assistant", "Ribeira is lovely, by the river."),
    "thanks": says("user", "Booked it for my sister Odile."),
    "third": says("assistant", "A tent would do."),
}
BRANCHES = {"again": "q", "third": "q"}
CHATGPT = chatgpt("c1", "Holiday", TRIP, parents=BRANCHES, last="thanks")
CLAUDE = claude(
    "d1",
    "Sourdough",
    {
        "a": sends("human", "Why is my loaf flat?"),
        "b": sends("assistant", "The oven is too cold."),
        "c": sends("human", "Why is my rye loaf flat?"),
        "d": sends("assistant", {"type": "thinking", "thinking": "Hm."}, "Rye has little gluten."),
    },
    parents={"c": NO_PARENT},
)


def bodies(*conversations):
    entries, problems = read("conversations.json", json.dumps(conversations))
    return [entry.body for entry in entries], [each.partition(": ")[2] for each in problems]


def test_each_conversation_is_a_thread_of_the_branch_that_was_kept(
    owner, outsider, agent, tmp_path
):
    exports = {
        "chatgpt/conversations-000.json": json.dumps([CHATGPT]),
        "chatgpt/user.json": '{"id": "user-1", "email": "zoe@example.com"}',
        "claude/renamed.json": json.dumps([CLAUDE], indent=2),
    }

    done = import_notes(owner, save(tmp_path / "in", exports))

    assert done.counts == {"created": 5}
    assert "branches that were not kept (2), thoughts (1)" in done.err
    assert "Left out 1 file" in done.out
    assert [(x["thread"], x["title"], x["body"], x["occurred_at"]) for x in contents(owner)] == [
        ("chatgpt:c1", "Holiday", "Me: Where should I stay in Porto?", at(1)),
        ("chatgpt:c1", "Holiday", "ChatGPT: Ribeira is lovely, by the river.", at(3)),
        ("chatgpt:c1", "Holiday", "Me: Booked it for my sister Odile.", at(4)),
        ("claude:d1", "Sourdough", "Me: Why is my rye loaf flat?", at(2)),
        ("claude:d1", "Sourdough", "Claude: Rye has little gluten.", at(3)),
    ]
    found = agent.recall(query="Tell me where to stay in Porto")["results"][:2]
    assert {each["source"] for each in found} == {"https://chatgpt.com/c/c1"}
    assert "Ribeira" in str(found)
    import_notes(outsider, export_notes(owner, tmp_path / "out"))
    assert contents(outsider) == contents(owner)


def test_a_later_export_adds_only_what_is_new(owner, tmp_path):
    upload(owner, {"march.zip": zipped({"conversations.json": json.dumps([CHATGPT])})})
    longer = TRIP | {"more": says("assistant", "Enjoy it.")}
    later = [
        chatgpt("c2", "Tax", {str(n): says("user", f"Form {n}") for n in range(8)}),
        chatgpt("c1", "Porto", longer, parents=BRANCHES | {"more": "thanks"}),
    ]
    folder = save(tmp_path, {"a.json": json.dumps(later), "b.json": json.dumps([CHATGPT])})

    done = import_notes(owner, folder)

    assert done.counts == {"created": 9, "updated": 3, "skipped": 1}
    assert "b.json, conversation 1: It came earlier" in done.err
    again = upload(owner, {"conversations.json": json.dumps(later).encode()})
    assert (again.context["counts"]["unchanged"], Note.objects.count()) == (12, 12)


def test_what_chatgpt_showed_is_kept_and_the_rest_is_counted():
    cite, city = "\ue200cite\ue202turn0search1\ue201", '\ue200entity\ue202["city","Porto"]\ue201'
    canvas = json.dumps({"name": "plan.py", "type": "code/python", "content": "print(1)"})
    messages = [
        says("user", kind="user_editable_context", is_visually_hidden_from_conversation=True),
        says(
            "user",
            {"content_type": "image_asset_pointer", "asset_pointer": "sediment://1"},
            {"content_type": "audio_transcription", "text": "What is this?"},
            kind="multimodal_text",
            attachments=[{"name": "bridge.png"}],
        ),
        says("assistant", kind="thoughts"),
        says("assistant", 'search("bridge")', to="web.run"),
        says("tool", "Ten results"),
        says("assistant", "Likes bridges.", to="bio"),
        says("assistant", canvas, to="canmore.create_textdoc"),
        says(
            "assistant",
            f"# A bridge\n\nIn {city}. {cite}{cite.replace('1', '2')}",
            content_references=[{"matched_text": cite, "alt": "([Wiki](https://example.com))"}],
        ),
        says("assistant", kind="hologram"),
        says("user", "Half an emoji \udc00 and a NUL \x00"),
    ]

    assert bodies(chatgpt("c", None, {str(n): each for n, each in enumerate(messages)})) == (
        [
            "Me: What is this?\n\nAttached: bridge.png",
            "ChatGPT: Saved to memory: Likes bridges.",
            "ChatGPT: **plan.py**\n\n```\nprint(1)\n```",
            "ChatGPT:\n\n# A bridge\n\nIn Porto. ([Wiki](https://example.com))",
            "Me: Half an emoji \ufffd and a NUL \ufffd",
        ],
        [
            "Left out: tool calls and their results (2), thoughts (1), hidden instructions (1), "
            "pictures and files (1), parts of an unknown kind (1)."
        ],
    )


def test_what_claude_showed_is_kept_and_the_rest_is_counted():
    artifact = {"command": "create", "title": "Toast", "type": "text/markdown", "content": "Hi."}
    messages = {
        "a": sends(
            "human",
            "Shorten this.",
            attachments=[{"file_name": "speech.txt", "extracted_content": "Dear all"}],
            files=[{"file_name": "speech.txt"}, {"file_name": "hall.png"}],
        ),
        "b": sends(
            "assistant",
            {"type": "tool_use", "name": "web_search", "input": {"query": "toasts"}},
            {"type": "tool_use", "name": "artifacts", "input": artifact},
            "Done.",
        ),
        "c": {"sender": "human", "text": "From before there were blocks."},
    }

    assert bodies(claude("d", "", messages)) == (
        [
            "Me: Shorten this.\n\nAttached: hall.png",
            "Me: Attached: speech.txt\n\nDear all",
            "Claude: **Toast**\n\nHi.\n\nDone.",
            "Me: From before there were blocks.",
        ],
        ["Left out: tool calls and their results (1), pictures and files (1)."],
    )


def test_a_branch_is_found_without_its_leaf_and_never_invented():
    without_leaf = CHATGPT | {"current_node": None}
    circle = chatgpt("c2", "", {"a": says("user", "A"), "b": says("user", "B")}, parents={"a": "b"})
    pair = {"a": sends("human", "Hi"), "b": sends("assistant", "Hello")}
    rootless = claude("d2", "", pair, parents={"b": NO_PARENT})
    named_leaf = CLAUDE | {"current_leaf_message_uuid": "b"}

    assert bodies(without_leaf)[0][-1] == "ChatGPT: A tent would do."
    assert bodies(circle)[0] == ["Me: A", "Me: B"]
    assert bodies(rootless)[0] == ["Me: Hi", "Claude: Hello"]
    assert bodies(named_leaf)[0][-1] == "Claude: The oven is too cold."


def test_nobody_is_given_anothers_words():
    said = {"a": says("User", "A"), "b": says("critic", "B")}
    sent = {"a": sends("", {"type": "voice_note", "text": "C"}), "b": sends("Human", "", text="D")}

    assert bodies(chatgpt("c", "", said), claude("d", "", sent)) == (
        ["Me: A", "Someone: B", "Someone: C", "Me: D"],
        [],
    )


def test_a_turn_that_is_too_long_for_a_note_takes_several():
    text = "🌲" * 300_000

    parts, _ = bodies(chatgpt("c", "", {"a": says("user", text)}))

    assert "".join(part.removeprefix("Me: ") for part in parts) == text
    assert max(len(part.encode()) for part in parts) <= 2**20


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("", "It is cut short. Nothing after conversation 1 was read."),
        (', {"title": "Cut', "It is cut short. Nothing after conversation 1 was read."),
        (', {"title": oops, "mapping": {}}]', "It is not valid JSON. Nothing after"),
        (', {"a": ' + "[" * 5000, "nested too deeply"),
        (', {"a": [' + "0," * 3_000_000, "too large to read"),
        (", 7]", "conversation 2: It has neither mapping nor chat_messages."),
    ],
    ids=range(6),
)
def test_a_damaged_export_keeps_what_came_before_and_says_so(rest, cause):
    entries, problems = read("conversations.json", "[" + json.dumps(CHATGPT) + rest)

    assert len(entries) == 3
    assert cause in problems[0]


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=40)
@given(
    items=st.lists(st.dictionaries(st.text(), VALUES, max_size=3), max_size=3),
    piece=st.integers(1, 9),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    is_ascii=st.booleans(),
)
def test_a_stream_reads_the_same_wherever_it_is_cut(items, piece, encoding, is_ascii):
    file = io.BytesIO(json.dumps(items, ensure_ascii=is_ascii).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "PIECE_BYTES", piece)

        assert list(json_stream.read_items(file)) == items


def places_in(value):
    inside = value.items() if isinstance(value, dict) else enumerate(value)
    for key, each in inside:
        yield value, key
        yield from places_in(each) if isinstance(each, dict | list) else ()


@pytest.mark.parametrize("odd", [None, 7, "x", [None], {"a": []}], ids=str)
def test_no_odd_field_stops_an_import(odd):
    pair = json.loads(json.dumps([CHATGPT, CLAUDE]))
    for holder, key in list(places_in(pair)):
        was, holder[key] = holder[key], odd

        assert "Me: Last" in bodies(*pair, claude("z", "", {"a": sends("human", "Last")}))[0]
        holder[key] = was


def test_a_large_export_is_never_held_whole(owner, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "TURNS_A_PORTION", 20)
    message = says("user", "word " * 2000, search_results=["snippet " * 100] * 20)
    chats = [chatgpt(f"c{n}", "", {"a": message}) for n in range(400)]
    path = save(tmp_path, {"conversations.json": json.dumps(chats)}) / "conversations.json"
    how, sizes = {"user_id": uuid4(), "options": Options(), "report": ImportReport()}, []

    peak = peak_bytes(lambda: sizes.extend(map(len, files.read_portions(sources_at(path), **how))))

    assert sum(sizes) == 400
    assert peak < path.stat().st_size / 4
    plan = plan_import(
        membership=owner.membership, space=None, sources=sources_at(path), options=Options()
    )
    expected = [portion.more for portion in plan.portions]
    assert (sum(expected), expected[0] > 200) == (400, True)


def test_an_import_that_stops_midway_does_not_claim_that_nothing_was_stored(owner, tmp_path):
    folder = save(tmp_path, {"conversations.json": json.dumps([CLAUDE])})

    done = import_notes(owner, folder, "--title-column", "Name")

    assert done.failure.startswith("It stopped after 2 notes. No table has")


def test_an_upload_of_conversations_is_bounded(owner):
    empty = json.dumps([CLAUDE, *[{"mapping": {}}] * 10_001]).encode()

    assert "Nothing was imported" in upload(owner, {"conversations.json": empty}).text
    assert not Note.objects.exists()


def test_an_export_that_cannot_be_unpacked_is_named(owner):
    packed = zipped({"conversations.json": json.dumps([CLAUDE]), "a.md": "A"}, ZIP_BZIP2)

    assert "unusual method" in notices(upload(owner, {"a.zip": packed}))["conversations.json"]
