"""Install into an empty environment, outside the checkout, as a user would."""

import json
import os
import subprocess
import sys

import pytest
from support import ROOT, words


def call(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "XDG_CACHE_HOME")}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    if call(folder / "bin/pip", "install", "--retries=0", "wrapt", cwd=folder).returncode:
        pytest.skip("needs to download the dependencies, and pip cannot")
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_extracts_without_torch(venv, source, tmp_path):
    if source == "wheel":
        built = call(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
        assert built.returncode == 0, built.stderr
        (requirement,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        requirement = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    call(venv / "bin/pip", "uninstall", "--yes", "pingxi", cwd=tmp_path)
    installed = call(venv / "bin/pip", "install", requirement, cwd=tmp_path)
    assert installed.returncode == 0, installed.stderr
    assert not list(venv.glob("lib/*/site-packages/torch"))
    (package,) = venv.glob("lib/*/site-packages/pingxi")
    for pattern in ("**/*.py", "*.txt", "bundled/**/*.*"):
        for path in (ROOT / "src/pingxi").glob(pattern):
            assert source == "git" or (package / path.relative_to(ROOT / "src/pingxi")).exists()

    command = venv / "bin/pingxi"
    done = call(command, "extract", ROOT / "examples/reviews.csv", "-o", "out.jsonl", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    first = json.loads((tmp_path / "out.jsonl").read_bytes().splitlines()[0])
    assert ("像素", "太低", "negative") in words(first["opinions"])
    refused = call(command, "train", "--train", "out.jsonl", "-o", "model", cwd=tmp_path)
    assert refused.returncode == 1
    assert "train extra" in refused.stderr
