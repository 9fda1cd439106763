import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.compare import words
from runtree.analysis.compare.passages import spelled
from runtree.analysis.compare.words import diff


def marked(a, b):
    hunks = diff(a, b).hunks
    sides = ([piece for hunk in hunks for piece in hunk[side]] for side in (0, 1))
    return tuple("".join(f"[{piece.text}]" if piece.changed else piece.text for piece in side) for side in sides)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("pytest -n [8] tests", "pytest -n [16] tests"),
        ("add the kettle", "add the kettle [to my basket]"),
        ("one\n[two\n]three", "one\nthree"),
        ("[all of this] goes", "[something else] goes"),
        ("if x:\n[  ]y", "if x:\n[    ]y"),
        ("送料は[無]料です", "送料は[有]料です"),
        ("", "[new]"),
    ],
)
def test_changed_words_are_marked(a, b):
    plain = (text.replace("[", "").replace("]", "") for text in (a, b))
    assert marked(*plain) == (a, b)


@given(*[st.text("ab 語_.\n\r\t\u2028")] * 2)
def test_no_text_is_lost(a, b):
    assert tuple(side.replace("[", "").replace("]", "") for side in marked(a, b)) == (a, b)
    assert not diff(a, b).is_cut


def test_a_diff_that_stops_early_says_so():
    lines = "line\n" * words.MOST_LINES
    found = diff(lines + "a", lines + "b")
    assert (found.is_cut, found.is_equal) == (True, False)


def test_marks_and_hunks_are_bounded():
    found = diff(*("".join(f"same {at}\n" + f"{side} and " * 50 + "\n" for at in range(500)) for side in "ab"))
    assert found.is_cut
    assert (
        sum(piece.changed for hunk in found.hunks for piece in hunk.a + hunk.b) <= words.MOST_MARKS + words.MOST_HUNKS
    )


def test_a_structure_is_spelled_by_field_whatever_their_order():
    value = {"text": "one\ntwo", "at": {"line": 3, "tags": ["x", "3"]}, "none": {}}
    assert spelled(value) == 'at.line: 3\nat.tags[]: x\nat.tags[]: "3"\nnone: {}\ntext:\none\ntwo'
