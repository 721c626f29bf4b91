"""Three-way merging of text."""

from random import Random

import pytest

from memory.text.merging import MAX_COMPARED, merged


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a", "a", "b", "b"),
        ("a", "b", "b", "b"),
        ("a\nbad", "a", "a\nbad\ngood", "a\ngood"),
        ("bad\na", "a", "good\nbad\na", "good\na"),
        ("a\nbad", "a", "A\nbad", "A"),
        ("a\r\nbad\r\nc", "a\r\nc", "a\r\nbad\r\nC", "a\r\nC"),
        ("One. Two. Three.", "1. Two. Three.", "One. Two. 3.", "1. Two. 3."),
        ("Bad. Two.", "Two.", "Bad. Two.\nThree.", "Two.\nThree."),
        ("a\nb\nc", "A\nb\nc", "A\nb\nC", "A\nb\nC"),
        # The same sentence, the same gap, the middle of a deletion, and a deleted line that moved.
        ("We need two approvals.", "We need no approvals.", "They need two approvals.", None),
        ("a", "a\nb", "a\nc", None),
        ("a\nb\nc", "a", "a\nb\nnew\nc", None),
        ("a\nb\nc\nbad", "a\nb\nc", "bad\na\nb\nc", None),
    ],
)
def test_edits_are_merged_unless_they_overlap(base, ours, theirs, expected):
    assert merged(base, ours, theirs) == merged(base, theirs, ours) == expected


def test_edits_of_separate_parts_are_both_kept():
    random = Random(1)

    def edited(lines):
        choices = [[[line], [line], [], [f"{line}!"], [line, f"after {line}"]] for line in lines]
        return [line for each in choices for line in random.choice(each)]

    for _ in range(300):
        top, bottom = ([f"{name} {n}" for n in range(random.randrange(6))] for name in "tb")
        new_top, new_bottom = edited(top), edited(bottom)
        base, ours, theirs, both = (
            "\n".join([*above, "middle", *below])
            for below in (bottom, new_bottom)
            for above in (top, new_top)
        )
        assert merged(base, ours, theirs) == both


def test_a_long_stretch_counts_as_one_edit():
    base = "\n".join(f"line {n}." for n in range(MAX_COMPARED * 3))
    ours = base.replace("line 10.", "ten").replace("line 2000.", "two thousand")

    assert merged(base, ours, f"{base}\nmore") == f"{ours}\nmore"
    assert merged(base, ours, base.replace("line 500.", "between")) is None
