"""The inspector as HTML."""

from runtree.model import Block, Part
from runtree.views.address import Address, Hrefs
from runtree.views.detail.subject import RunOrSession
from runtree.views.inspector import Inspected, draw
from tests.unit.families import family, run, tool


def failed_call(error, output):
    event = tool("t", failed=True, error=error)
    runs = family(run("r", event))
    [group] = runs.forest.groups.values()
    subject = RunOrSession(runs.runs[0], group, runs, Hrefs(Address(run="r"), runs.forest))
    content = Block(Part.ARGUMENTS, "make all"), Block(Part.ERROR, output)
    return draw(subject, Inspected(runs.runs[0], event, None, None, content, ()), ())


def test_a_short_error_comes_first_and_only_once():
    html = failed_call("Exit code 2 No rule", "Exit code 2\nNo rule")
    assert html.count("No rule") == 1
    assert html.index('data-block="1"') < html.index("No rule") < html.index("make all")


def test_a_long_error_is_announced_first_and_follows_the_arguments_in_full():
    html = failed_call("Exit code 2", "Exit code 2\nNo rule")
    assert html.index("Exit code 2") < html.index("make all") < html.index("No rule")
