"""Scripts written against the released version may shorten a flag as far as that version could tell it apart."""

import pytest

from runtree.cli.main import _parser

SWITCHES = "--content --no-content --mask --no-mask --call-spans --no-call-spans"
# By command: the words that it needs, and its released flags. One that takes a value is given one.
RELEASED = {
    "open": ("", "--headless --path=x --data=x"),
    "tree": ("a", "--json"),
    "stats": ("a", "--json"),
    "compare": ("a b", "--json"),
    "export": ("a --to atif -o a", f"--to=csv --output=x {SWITCHES} --steps --no-steps"),
    "send": ("a", f"--endpoint=x --header=x --encoding=json --batch-size=3 {SWITCHES}"),
}


@pytest.mark.parametrize("command", RELEASED)
def test_every_abbreviation_means_what_it_did(command):
    needed, flags = (words.split() for words in RELEASED[command])
    parser = _parser(command)
    for whole in flags:
        flag, equals, value = whole.partition("=")
        others = [other for other in ("--help", *flags) if other != whole]
        for short in (flag[:end] for end in range(3, len(flag))):
            if not any(other.startswith(short) for other in others):
                meant = parser.parse_args([command, *needed, whole])
                assert parser.parse_args([command, *needed, short + equals + value]) == meant
