"""The heddle command, for an installation that has no bin folder of its own on the PATH."""
import os
import sys

from ._library import ROOT


def main() -> None:
    os.execv(ROOT / "bin/heddle", ["heddle", *sys.argv[1:]])


def compile_only() -> None:
    os.execv(ROOT / "bin/heddle", ["heddle", "cc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
