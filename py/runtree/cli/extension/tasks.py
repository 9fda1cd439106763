"""The commands of build.py, which runs this module inside .venv."""

import argparse
import sys

from runtree.cli.extension import CHECKOUT, SetupError
from runtree.cli.extension.build import build, pack


def main() -> int:
    argparse.ArgumentParser(prog="python3 build.py").parse_args()
    try:
        build(CHECKOUT)
        pack(CHECKOUT)
    except SetupError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
