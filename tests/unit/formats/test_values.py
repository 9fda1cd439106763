import pytest

from runtree.formats.values import as_time, parsed

MOMENT = 1_790_010_112_000  # as text, this also spells 1 January 1790 in ISO 8601


@pytest.mark.parametrize(
    "spelling",
    [
        MOMENT,
        str(MOMENT),
        MOMENT // 1000,
        f"{MOMENT // 1000}.0",
        "2026-09-21T17:01:52Z",
        "2026-09-21 17:01:52",
        "2026-09-21T22:31:52.000+0530",
        "20260921T170152Z",
    ],
)
def test_spellings_of_one_time(spelling):
    assert as_time(spelling) == MOMENT


@pytest.mark.parametrize("value", [None, True, 0, -5, 1e300, "01/02/2026", "", [MOMENT]])
def test_what_is_no_time_is_unknown(value):
    assert as_time(value) is None


def test_json_in_a_string_stays_text_if_it_nests_beyond_the_limit():
    deepest = "[" * 500 + "]" * 500
    assert isinstance(parsed(deepest), list)
    assert parsed(f" [{deepest}]") == f" [{deepest}]"
