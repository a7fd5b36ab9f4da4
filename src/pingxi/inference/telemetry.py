"""Keep the libraries that pingxi uses from reporting to their makers."""

import os


def switch_off_telemetry() -> None:
    """Each library reads its variable once, so this runs first. Child processes inherit them."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
