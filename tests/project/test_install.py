"""Install into an empty environment, outside the checkout, as a user would."""

import json
import os
import re
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
from support import ROOT, python, words

_BY_ITS_OWN_CODE = """
import sys
sys.modules["pingxi"] = None
from transformers import pipeline
print(pipeline(model=sys.argv[1], trust_remote_code=True)("像素太低"))
"""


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


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The folder of an sdist, and of a wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    done = call(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


def package_files(root):
    """Where each source file and each file of the bundled model must land, and its content."""
    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    for package, name in settings["tool"]["setuptools"]["package-dir"].items():
        for path in (root / name).rglob("*.*"):
            whole = name in ("src/pingxi", "modeling") and path.suffix != ".pyc"
            if whole or path.suffix == ".py":
                yield Path(*package.split("."), path.relative_to(root / name)), path.read_bytes()


def test_the_sdist_can_run_its_tests_and_the_wheel_has_no_corpus_labels(built):
    with tarfile.open(next(built.glob("*.tar.gz"))) as sdist:
        shipped = {name.partition("/")[2] for name in sdist.getnames()}
    tests = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("tests/**/*.py")}
    assert (
        tests | {"train.py", "push_to_hub.py", "data_scripts/everyday_labels/dev.jsonl"} <= shipped
    )
    with zipfile.ZipFile(next(built.glob("*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if re.search("(everyday|hard)_labels", name)]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_extracts_without_torch(venv, built, source, tmp_path):
    if source == "wheel":
        root, requirement = ROOT, next(built.glob("*.whl"))
    elif (ROOT / ".git").exists():
        # As Windows checks it out.
        root = requirement = tmp_path / "clone"
        cloned = call("git", "clone", "-c", "core.symlinks=false", ROOT, root, cwd=tmp_path)
        assert cloned.returncode == 0, cloned.stderr
    else:
        pytest.skip("needs a git checkout")
    call(venv / "bin/pip", "uninstall", "--yes", "pingxi", cwd=tmp_path)
    installed = call(venv / "bin/pip", "install", requirement, cwd=tmp_path)
    assert installed.returncode == 0, installed.stderr
    assert not list(venv.glob("lib/*/site-packages/torch"))
    (packages,) = venv.glob("lib/*/site-packages")
    for name, content in package_files(root):
        assert (packages / name).read_bytes() == content
    # With Transformers, but with no pingxi to import, the installed folder must still load.
    assert "像素" in python(_BY_ITS_OWN_CODE, packages / "pingxi/modeling")

    command = venv / "bin/pingxi"
    done = call(command, "extract", ROOT / "examples/reviews.csv", "-o", "out.jsonl", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stderr.startswith("Read 24 rows") and done.stderr.count("\n") == 1
    first = json.loads((tmp_path / "out.jsonl").read_bytes().splitlines()[0])
    assert ("像素", "太低", "negative") in words(first["opinions"])
    refused = call(command, "train", "--train", "out.jsonl", "-o", "model", cwd=tmp_path)
    assert refused.returncode == 1
    assert "train extra" in refused.stderr
