import pytest

from runtree.store.compressing import compressed, restored
from runtree.store.database import Put, Table

LONG = b'{"text": "the same again"}\n' * 1000


@pytest.mark.parametrize("table", [Table.PARTS, Table.TEXTS])
def test_each_long_value_shrinks_and_is_restored_by_itself(table):
    values = [LONG, LONG.upper()]
    stored = [compressed(Put(table, "key", value)).value for value in values]
    assert max(map(len, stored)) < len(LONG) / 10
    assert [restored(table, each) for each in reversed(stored)] == values[::-1]


def test_short_values_and_other_tables_are_stored_plain():
    for row in (Put(Table.PARTS, "key", b"[1]"), Put(Table.RUNS, "key", LONG, ["entry"])):
        assert compressed(row) == row


def test_a_value_that_an_earlier_version_stored_is_read_as_it_is():
    assert restored(Table.PARTS, LONG) == LONG


def test_a_broken_frame_is_left_for_its_reader_to_report():
    broken = compressed(Put(Table.PARTS, "key", LONG)).value[:-5]
    assert restored(Table.PARTS, broken) == broken
