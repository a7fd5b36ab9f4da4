"""COTE: one opinion target per review, given as a string."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pingxi.data_scripts.corpus import Corpus, Split, carve_dev, on_github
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
_SHA256 = {
    "baidu/train.txt": "be9d2093ca923a52dc9d3f9631a4ecafbbd9a39fef639fd4678815bac2e26054",
    "baidu/test.txt": "662abdddee1d7f46b8ce65caeb3f37370f322bbb9dba39ff71c5fda59b0aa2e1",
    "dianping/test.txt": "927508ac46e6b88657bc533488db283a3a44400978334c9988618a149069152e",
    "mafengwo/test.txt": "c98d3be9ea46749f0022e9a11522f1f8e96f44e730e2113cf15ef882cd1a63ae",
}
_baidu_train, _baidu_test, _dianping, _mafengwo = (_source(*file) for file in _SHA256.items())
_cote = partial(Corpus, credit="Li et al. 2018", licence="MIT", read=read, has_offsets=False)

CORPORA = [
    _cote(name="cote-baidu", splits=carve_dev((_baidu_train,), _baidu_test)),
    _cote(name="cote-dianping", splits={"test": Split((_dianping,))}),
    _cote(name="cote-mafengwo", splits={"test": Split((_mafengwo,))}),
]
