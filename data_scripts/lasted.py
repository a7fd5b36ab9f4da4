"""Lasted: restaurant triplets. Many true opinions in it are left unlabelled."""

from functools import partial

from pingxi.data_scripts.corpus import Corpus, Split, on_github
from pingxi.data_scripts.triplet_lines import read_triplets

_source = on_github(
    "GeneZC/StructBias", "224b5c099a838489e79cc950500dd4b780deff19", "datasets/lasted", "lasted"
)
_SHA256 = {
    "train": "5d9fbbad8f1ef054c3a45ed2ca53ced4013b74b1679d1e6b16aeda928e3c7dd2",
    "dev": "4181512a5b29089f27ec8d535092e5c6de3ad8006700784cfe0b6ce7befd0e52",
    "test": "30267d1f266dd4f157b290b23e0be1c96bffc678f9e322b81fd392d30f8f5bf2",
}

CORPORA = [
    Corpus(
        name="lasted",
        credit="Zhang et al., COLING 2022",
        licence="Apache-2.0",
        read=partial(read_triplets, separator=""),
        splits={name: Split((_source(f"{name}.txt", sha),)) for name, sha in _SHA256.items()},
    )
]
