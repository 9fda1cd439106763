import re

from runtree.views.common import figures
from runtree.views.common.table import Column, Order, Table, figure

PEOPLE = [("b", 2), ("<i>", None), ("a", 30), ("c", 2)]
NAME = Column("Name", lambda row: row[0], lambda row: row[0], "cut")
TABLE = Table("People", [NAME, figure("Age", lambda row: row[1], figures.number)], Order("Age"))


def names(**orders):
    return [name for name, _ in TABLE.sort(PEOPLE, orders)]


def test_unknown_comes_last_either_way_and_equals_keep_their_order():
    assert names() == names(People=Order("Gone")) == ["a", "b", "c", "<i>"]
    assert names(People=Order("Age", descending=False)) == ["b", "c", "a", "<i>"]
    assert names(People=Order("Name")) == ["c", "b", "a", "<i>"]


def test_a_heading_offers_the_next_order_and_text_stays_text():
    html = TABLE.draw(PEOPLE, {})
    assert re.findall(r'data-heading="(\w+)" data-descending="(\w+)"', html) == [("Name", "false"), ("Age", "false")]
    assert html.count('aria-sort="descending"') == 1
    assert "<i>" not in html
