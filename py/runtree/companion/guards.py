"""Checks on who makes a request.

A browser names the page behind every POST in `Origin`, and no page can change that.
"""

import re
from collections.abc import Mapping

# Firefox makes up an extension's origin at each install, so this cannot tell ours from others. The token does.
EXTENSION_ORIGIN = r"(chrome|moz)-extension://[\w-]+"
HOSTS = ["127.0.0.1", "localhost"]


def is_from_web_page(headers: Mapping[str, str]) -> bool:
    return "origin" in headers and not re.fullmatch(EXTENSION_ORIGIN, headers["origin"])
