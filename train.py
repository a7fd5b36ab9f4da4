"""The same as ``pingxi train``."""

import sys

from pingxi.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["train", *sys.argv[1:]]))
