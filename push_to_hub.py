"""The same as ``pingxi push``."""

import sys

from pingxi.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["push", *sys.argv[1:]]))
