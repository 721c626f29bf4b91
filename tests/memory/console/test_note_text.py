"""Rendering and comparing a note's text."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.console.notes import diff
from memory.console.notes.markdown import MAX_RENDERED_CHARS, render_markdown

pytestmark = pytest.mark.any_database

SNIPPETS = [
    *[
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        '<a hx-post="/console/logout/">',
    ],
    *["[a](javascript:alert(1))", "[a](JaVaScRiPt&#58;x)", "[a](data:text/html,x)", "<vbscript:x>"],
    *["![a](https://example.com/a.png)", '[a](/x "\\" onclick=\\"x")', "|a|\n|-:|\n|b|"],
    *["```x onload=y\n", "\n", "\n\n", "> ", "- ", "`", "<", '"', "[", "](", ")"],
    *["[[", "]]", "[[javascript:x|<b>]]", '![[a" onload="x.png]]', "[](<%3Cscript%3E.pdf>)"],
    *["# main", "- [x] "],
]


def tags_in(html):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html)
    return tags


def test_markdown_is_rendered_and_html_stays_text():
    html = render_markdown(
        "# Plan\n\n**Bold** <b>raw</b>\n\n- [x](https://example.com)", title="Plan"
    )

    assert [tag for tag, _ in tags_in(html)] == ["p", "strong", "ul", "li", "a"]
    assert "&lt;b&gt;raw&lt;/b&gt;" in html
    assert "noreferrer" in html


@given(st.lists(st.sampled_from(SNIPPETS)).map("".join))
def test_no_text_can_run_load_or_style_anything(body):
    for tag, attributes in tags_in(render_markdown(body)):
        assert tag not in ("script", "img")
        assert attributes.pop("class", "") in ("", "unlinked", "attachment", "task-list-item")
        assert attributes.pop("id", "heading-").startswith("heading-")
        if tag == "input":
            assert (attributes.pop("type"), attributes.pop("disabled")) == ("checkbox", "")
        assert attributes.keys() <= {"href", "title", "rel", "start", "checked"}
        assert (
            not attributes.get("href", "").lower().startswith(("javascript:", "vbscript:", "data:"))
        )


def test_a_very_long_note_is_shown_as_plain_text():
    assert [tag for tag, _ in tags_in(render_markdown("<i>*a* " * MAX_RENDERED_CHARS))] == ["div"]


def sides(before, after):
    lines = [
        (line.kind, "".join(text for text, _ in line.pieces))
        for line in diff.compare(before, after)
    ]
    return [
        [text for kind, text in lines if kind in ("same", side)] for side in ("removed", "added")
    ]


few_lines = st.lists(st.text("ab <é", min_size=1, max_size=6), max_size=diff.CONTEXT_LINES)


@given(few_lines, few_lines)
def test_a_diff_holds_both_texts(before, after):
    expected = [[], []] if before == after else [before, after]

    assert sides("\n".join(before), "\n".join(after)) == expected


def test_distant_changes_are_shown_apart_without_the_lines_between():
    before = [f"line {number}" for number in range(100)]
    after = ["first", *before[1:-1], "last"]

    kinds = [line.kind for line in diff.compare("\n".join(before), "\n".join(after))]

    assert kinds == ["removed", "added", *["same"] * 3, "gap", *["same"] * 3, "removed", "added"]


def test_a_diff_that_runs_out_of_time_is_coarse_but_true(monkeypatch):
    monkeypatch.setattr(diff, "SECONDS_TO_COMPARE", -1)

    assert "same" not in [line.kind for line in diff.compare("a\nb", "a\nc")]
    assert sides("a\nb", "a\nc") == [["a", "b"], ["a", "c"]]
