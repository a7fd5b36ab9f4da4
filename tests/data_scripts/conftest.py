from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between a download's tries, noted in place of being slept."""
    noted = []
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=noted.append))
    return noted
