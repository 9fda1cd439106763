"""What the stores, and the user's stored runs, rely on."""

import hashlib
import json
from base64 import b64decode

import pytest

from runtree.packaging import CHECKOUT, SetupError, identity
from runtree.packaging.downloads import verified
from runtree.packaging.files import mirror, read_folder, zipped
from runtree.packaging.pins import Pin
from runtree.sending.consent import kinds_of_data

CHROME, FIREFOX = (json.loads((CHECKOUT / f"manifest.{name}.json").read_bytes()) for name in ("chrome", "firefox"))


def test_the_manifests_differ_only_where_the_browsers_do():
    differing = {key for key in CHROME | FIREFOX if CHROME.get(key) != FIREFOX.get(key)}
    assert differing == {"background", "browser_specific_settings", "key", "minimum_chrome_version"}
    assert "version" not in CHROME, "the build adds it, from runtree.__version__"


def test_the_manifests_give_the_origins_that_hold_the_data():
    digest = hashlib.sha256(b64decode(CHROME["key"])).hexdigest()[:32]
    assert "".join(chr(ord("a") + int(digit, 16)) for digit in digest) == identity.CHROME_ID
    assert FIREFOX["browser_specific_settings"]["gecko"]["id"] == identity.FIREFOX_ID


def test_each_permission_has_its_reason_in_the_docs():
    page = (CHECKOUT / "docs/reference/privacy.md").read_text(encoding="utf-8")
    permissions = [each for key, value in CHROME.items() if key.endswith("permissions") for each in value]
    assert permissions
    assert [each for each in permissions if f"`{each}`" not in page] == []


def test_the_manifests_declare_what_sending_transmits():
    declared = FIREFOX["browser_specific_settings"]["gecko"]["data_collection_permissions"]
    assert declared == {
        "required": ["none"],
        "optional": kinds_of_data(content=True, is_masked=False, has_headers=True),
    }
    page = (CHECKOUT / "docs/reference/privacy.md").read_text(encoding="utf-8")
    assert [each for each in declared["optional"] if f"`{each}`" not in page] == []
    assert "unless you export or send" in CHROME["description"]
    assert len(CHROME["description"]) <= 132, "the Chrome Web Store's limit"


def test_a_download_with_another_hash_is_refused(tmp_path):
    pin = Pin("library", "1.0", hashlib.sha256(b"published").hexdigest())
    download = tmp_path / "library-1.0.tgz"
    download.write_bytes(b"published")
    assert verified(tmp_path, pin) == download
    download.write_bytes(b"replaced")
    with pytest.raises(SetupError, match=f"library-1.0.tgz: .* but {pin.sha256} is pinned"):
        verified(tmp_path, pin)


def test_a_zip_does_not_depend_on_the_order_of_its_files():
    assert zipped({"a": b"1", "b/c": b"2"}) == zipped({"b/c": b"2", "a": b"1"})


def test_a_rebuild_leaves_no_old_file_behind(tmp_path):
    mirror(tmp_path, {"kept": b"1", "changed": b"1", "folder/dropped": b"1"})
    mirror(tmp_path, {"kept": b"1", "changed": b"2"})
    assert read_folder(tmp_path) == {"kept": b"1", "changed": b"2"}
