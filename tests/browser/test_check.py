"""The tab's "Copy as a check"."""

import shlex

from runtree.cli.main import main
from tests.generate import refunds, webbrain


def test_the_copied_command_passes_on_its_run_and_catches_another(tab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tab.import_files(webbrain.write(tmp_path / "it's twelve.json", refunds.twelve()))
    tab.go("#run=r0")
    tab.page.evaluate("() => { navigator.clipboard.writeText = async (text) => { window.copied = text; }; }")
    assert "Copied" in tab.click("#more-menu summary").press_button("Copy as a check").text("#message")
    _, *words, name = shlex.split(tab.page.evaluate("window.copied"))
    assert (main([*words, name]), main([*words, "it's twelve.json#r8"])) == (0, 1)
