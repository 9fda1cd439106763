"""The extension's origin in each browser. Stored runs belong to the origin, so these values must never change."""

import json

from runtree.packaging import Browser

# Chrome derives this from the manifest's key.
CHROME_ID = "npklmfegfcdknoecojldbglbnkdkjjee"
FIREFOX_ID = "traces@runtree"
# Firefox would pick a random one for each profile.
FIREFOX_UUID = "091fc626-126f-4717-9068-5f595a71c1df"

ORIGINS: dict[Browser, str] = {
    "chrome": f"chrome-extension://{CHROME_ID}",
    "firefox": f"moz-extension://{FIREFOX_UUID}",
}
FIREFOX_ORIGIN_PREFERENCES: dict[str, object] = {
    "extensions.webextensions.uuids": json.dumps({FIREFOX_ID: FIREFOX_UUID}),
    # Firefox uninstalls a temporary add-on when it quits.
    "extensions.webextensions.keepStorageOnUninstall": True,
    "extensions.webextensions.keepUuidOnUninstall": True,
}


def tab_address(browser: Browser) -> str:
    return f"{ORIGINS[browser]}/traces.html"
