import asyncio
import json

import pytest

from tests.generate import webbrain
from tests.generate.webbrain import START, call, run, tool
from tests.unit.tab.browser import Browser

MINUTE = 60_000


def bundles(*runs):
    """A file for each session of these WebBrain runs."""
    sessions = dict.fromkeys(each["run"]["conversationId"] for each in runs)
    return {
        f"{name}.json": json.dumps(
            webbrain.document([each for each in runs if each["run"]["conversationId"] == name])
        ).encode()
        for name in sessions
    }


@pytest.fixture
def browser(monkeypatch, capsys):
    """An error that a tab logs fails the test, unless the test has read it from `capsys`."""
    with asyncio.Runner() as runner:
        yield Browser(monkeypatch, runner)
    assert not capsys.readouterr().err


@pytest.fixture
def tab(browser):
    """Two sessions, of which "trip" is the newer.

    trip: fare
    shop: buy (› pay), return
    """
    buying = [*call(1, "Opening the basket"), tool("click", 1), *call(2, "Typing"), tool("type_text", 2, ok=False)]
    paying = [*call(1, "The basket is paid"), tool("submit", 1, ok=False)]
    return browser.open().import_files(
        bundles(
            run("buy", "shop", events=[*buying, *call(3, "Bought the kettle")]),
            run("pay", "shop", "buy", START + MINUTE, paying, status="error"),
            run("return", "shop", None, START + 2 * MINUTE, [*call(1, "Opening the basket"), tool("click", 1)]),
            run("fare", "trip", None, START + 3 * MINUTE, call(1, "The train is cheapest"), model="large"),
        )
    )
