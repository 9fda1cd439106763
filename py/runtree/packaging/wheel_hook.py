"""Hatchling runs this file while it makes a wheel, before the package is importable."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ExtensionHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        checkout = Path(self.root)
        sys.path.insert(0, str(checkout / "py"))
        from runtree.packaging import build, bundle

        if version == "editable":
            build.write_price_table(checkout)
            build.write_token_table(checkout)
            return
        build.build(checkout)
        build.pack(checkout)
        build_data["force_include"].update(bundle.wheel_contents(checkout))
