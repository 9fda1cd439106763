"""How masking grows on hostile text: `python -m tests.benchmarks.masking [SIZE]`. Linear growth is a ratio near 4."""

import sys
import time

from runtree.analysis.masking.secrets import Secrets
from tests.generate.leaks import FLOODS


def seconds(runs):
    started, secrets = time.process_time(), Secrets()
    for text in runs:
        secrets.learn([text])
    for text in runs:
        if eraser := secrets.eraser([text]):
            eraser.erase(text)
    return time.process_time() - started


def main(size=5000):
    print(f"{'':30}{size:>10,}{4 * size:>10,}{'ratio':>8}")
    for name, flood in FLOODS.items():
        small, large = seconds(flood(size)), seconds(flood(4 * size))
        print(f"{name:30}{small:>9.3f}s{large:>9.3f}s{large / small:>8.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
