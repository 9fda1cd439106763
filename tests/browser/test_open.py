"""`runtree open`, as a separate process."""

import os
import shlex
import subprocess
import sys
from contextlib import contextmanager

from runtree.cli.extension import CHECKOUT, browsers
from runtree.cli.extension.identity import tab_address
from tests.browser.extension import launch

KEEP = "() => new Promise(resolve => { indexedDB.open('kept').onsuccess = event => resolve(event.target.result.close()); })"
KEPT = "async () => (await indexedDB.databases()).some(({name}) => name === 'kept')"


@contextmanager
def runtree_open(browser, data, program):
    command = [sys.executable, "-c", "from runtree.cli.main import main; raise SystemExit(main())"]
    options = ["open", browser, "--headless", "--data", data, "--path", program]
    environment = os.environ | {"PYTHONPATH": str(CHECKOUT / "py")}
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def like_branded_chrome(program, folder):
    """A browser that ignores --load-extension. Firefox is never given that flag."""
    wrapper = folder / "browser"
    wrapper.write_text(
        '#!/bin/sh\nfor word; do shift; case "$word" in --load-extension=*) ;; *) set -- "$@" "$word";; esac; done\n'
        f'exec {shlex.quote(program)} "$@"\n'
    )
    wrapper.chmod(0o755)
    return wrapper


def test_open_prints_the_address_and_keeps_the_data(playwright, browser_name, tmp_path):
    profile = tmp_path / browser_name
    program = browsers.require(browser_name)
    with launch(browser_name, playwright=playwright, profile=profile) as extension:
        extension.blank_tab().evaluate(KEEP)

    for each in (like_branded_chrome(program, tmp_path),) * 2:
        with runtree_open(browser_name, tmp_path, each) as process:
            assert process.stdout.readline() == tab_address(browser_name) + "\n"
        assert process.returncode == 0

    with launch(browser_name, playwright=playwright, profile=profile) as extension:
        assert extension.blank_tab().evaluate(KEPT)
