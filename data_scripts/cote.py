"""COTE: one opinion target per review, given as a string."""

import json
from collections.abc import Iterator
from pathlib import Path

from pingxi.data_scripts.corpus import Corpus, carve_dev, on_github
from pingxi.data_scripts.placing import occurrences
from pingxi.modeling.records import Record, opinion_of


def read(path: Path) -> Iterator[Record]:
    """The target is labelled at each place where it occurs, and scored once, by its text."""
    with path.open(encoding="utf-8-sig") as lines:
        for row in map(json.loads, filter(str.strip, lines)):
            places = occurrences(row["s"], row["ot"])
            yield {"text": row["s"], "opinions": [opinion_of(place) for place in places]}


_source = on_github(
    "lsvih/chinese-customer-review", "c1d68637f5fc1486a2483d58083669baaae7bd9d", "", "cote"
)
_FILES = {
    "baidu": (
        {"sha256": "be9d2093ca923a52dc9d3f9631a4ecafbbd9a39fef639fd4678815bac2e26054"},
        {"sha256": "662abdddee1d7f46b8ce65caeb3f37370f322bbb9dba39ff71c5fda59b0aa2e1"},
    ),
    "dianping": (
        {"git_blob": "07461d308f8e8ff80a8522aae0cca6c7c526ce81"},
        {"sha256": "927508ac46e6b88657bc533488db283a3a44400978334c9988618a149069152e"},
    ),
    "mafengwo": (
        {"git_blob": "575d29f178c86e7dc1295707b189602bdde9e84a"},
        {"sha256": "c98d3be9ea46749f0022e9a11522f1f8e96f44e730e2113cf15ef882cd1a63ae"},
    ),
}

CORPORA = [
    Corpus(
        name=f"cote-{site}",
        credit="Li et al. 2018",
        licence="MIT",
        read=read,
        has_offsets=False,
        splits=carve_dev(
            (_source(f"{site}/train.txt", **train),), _source(f"{site}/test.txt", **test)
        ),
    )
    for site, (train, test) in _FILES.items()
]
