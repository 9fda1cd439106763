"""`runtree open`, as a separate process, and the builds that people load."""

import io
import json
import os
import re
import shlex
import shutil
import socket
import stat
import subprocess
from contextlib import contextmanager, suppress

import psutil
from platformdirs import user_cache_path

from runtree.packaging import BROWSERS, CHECKOUT, browsers
from runtree.packaging.build import build, pack, store_zip
from runtree.packaging.files import unzipped
from runtree.packaging.identity import tab_address
from tests.browser.extension import launch
from tests.browser.tab import Tab
from tests.companion import FREE_PORTS, RUNTREE, environment, eventually
from tests.generate import otlp
from tests.unit.formats.claude_code.script import Script


@contextmanager
def runtree_open(browser, data, program, *words):
    command = [*RUNTREE, "open", browser, "--headless", *FREE_PORTS, "--data", data, "--path", program, *words]
    # It builds, and the scratch HOME has none of the downloads.
    variables = environment(data) | {
        "RUNTREE_CACHE": os.environ.get("RUNTREE_CACHE") or str(user_cache_path("runtree"))
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=variables) as process:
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


def older_build_elsewhere(browser, folder):
    build(CHECKOUT)
    manifest = shutil.copytree(CHECKOUT / "dist" / browser, folder) / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"version": "0.0.1"}))
    return folder


def listening(processes):
    ports = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            ports += [each.laddr.port for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    return ports


def test_open_leaves_no_port_open_and_runs_outlive_a_rebuild_and_a_move(playwright, browser_name, tmp_path):
    profile = tmp_path / browser_name
    folder = older_build_elsewhere(browser_name, tmp_path / "older")
    with launch(browser_name, playwright=playwright, profile=profile, folder=folder) as extension:
        rows = Tab(extension).load_example().go("#").reload().rows()
    assert rows
    shutil.rmtree(folder)

    program = like_branded_chrome(browsers.require(browser_name), tmp_path)
    with runtree_open(browser_name, tmp_path, program, "--no-companion") as process:
        assert process.stdout.readline() == tab_address(browser_name) + "\n"
        family = psutil.Process(process.pid).children(recursive=True)
        assert str(profile) in " ".join(family[0].cmdline())
        assert listening([psutil.Process(process.pid), *family]) == []
    assert process.returncode == 0
    assert not family[0].is_running()

    with launch(browser_name, playwright=playwright, profile=profile) as extension:
        sessions = Tab(extension).rows()
    assert sessions == rows


def test_open_pairs_and_follows_a_path_though_its_port_is_taken(playwright, browser_name, tmp_path):
    named = Script("named").turn("one").save(tmp_path / "traces").parent
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with runtree_open(browser_name, tmp_path, browsers.require(browser_name), "--port", port, named) as process:
            assert process.stdout.readline() == tab_address(browser_name) + "\n"
            assert process.stderr.readline().startswith(f"runtree: port {port} cannot be used: Address already in use.")
            # The tab marks a received file once it has imported it. This one is the oldest, so its turn comes last.
            received = otlp.write(tmp_path / "otlp-1.json", [otlp.agent(1, None, {"session.id": "received"})])
            os.utime(received, (1, 1))
            received = received.rename(tmp_path / "received" / received.name)
            eventually(lambda: not received.stat().st_mode & stat.S_IWUSR)
            family = psutil.Process(process.pid).children(recursive=True)
            public = str([each.as_dict(["cmdline"]) for each in family if each.is_running()]).encode()
    assert process.returncode == 0

    logs_and_history = [*tmp_path.glob("*.log"), *tmp_path.rglob("History*"), *tmp_path.rglob("places.sqlite*")]
    public += b"".join(path.read_bytes() for path in logs_and_history if path.is_file())
    secrets = json.loads((tmp_path / "companion/pairing.json").read_bytes())
    assert [name for name in ("token", "code") if secrets[name].encode() in public] == []
    with launch(browser_name, playwright=playwright, profile=tmp_path / browser_name) as extension:
        assert sorted(Tab(extension).rows()) == ["named", "received"]


def test_the_zips_stay_under_15_mb():
    build(CHECKOUT)
    pack(CHECKOUT)
    assert max(store_zip(CHECKOUT, browser).stat().st_size for browser in BROWSERS) < 15_000_000


def test_the_zips_hold_no_address_of_remote_code():
    """Wider than what the build replaces, so that a new host in a new release of a library is noticed."""
    build(CHECKOUT)
    pack(CHECKOUT)
    remote = re.compile(
        rb"https?://[\w.-]*(?:cdn|unpkg|esm\.|githubusercontent|pythonhosted|packages\.|micropython\.org)"
        rb"|https?://(?!github\.com)[\w./@${}-]+\.(?:m?js|wasm|whl)\b"
    )
    for browser in BROWSERS:
        files = unzipped(store_zip(CHECKOUT, browser))
        for name in ("python_stdlib.zip", "libraries.zip"):
            files |= unzipped(io.BytesIO(files.pop(name)))
        assert {name: found for name, data in files.items() if (found := remote.findall(data))} == {}
