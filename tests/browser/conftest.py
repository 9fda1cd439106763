"""Every test that uses `page` or `extension` runs once in each browser. `-k chrome` or `-k firefox` picks one."""

import pytest
from playwright.sync_api import expect, sync_playwright

from runtree.packaging import BROWSERS, pins
from runtree.packaging.downloads import npm_package
from tests.browser.extension import launch
from tests.browser.tab import Tab

# The two suites run at once, and a busy machine must not fail a test.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="session", params=BROWSERS)
def browser_name(request):
    return request.param


@pytest.fixture(scope="session")
def _running(playwright, browser_name):
    with launch(browser_name, playwright=playwright) as extension:
        yield extension


@pytest.fixture
def extension(_running):
    """The browser with no tab open and nothing stored. An error in any of its pages fails the test."""
    yield _running
    try:
        errors = _running.take_errors()
    finally:
        _running.reset()
    assert not errors, "\n".join(errors)


@pytest.fixture
def page(extension):
    """The Traces tab, empty and ready."""
    return extension.new_tab()


@pytest.fixture
def tab(extension):
    """The same, behind the actions of a user."""
    return Tab(extension)


@pytest.fixture(scope="session")
def axe_path():
    """The script of axe-core. The page's policy refuses a script tag, so pass its text to `page.evaluate`."""
    return npm_package(pins.AXE) / "axe.min.js"
