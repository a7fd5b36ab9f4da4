"""ASTE-Data-V2: English triplets."""

from functools import partial

from pingxi.data_scripts.corpus import Corpus, Split, on_github
from pingxi.data_scripts.triplet_lines import read_triplets

_FOLDERS = {
    "14lap": "401.Laptop14",
    "14res": "402.Restaurant14",
    "15res": "403.Restaurant15",
    "16res": "404.Restaurant16",
}
_SHA256 = {
    "14lap": {
        "train": "512ea143794332967b346d76791bba10e0c10c5d20d8e1fa8f6534c2069f9b7c",
        "dev": "0adbf20fc75284d5d49523f56ec368d94a9da305e87411e0c627d12cd4510bc0",
        "test": "413a3f655409af25bcb03a9499709925349fff3edbc3a7ca95fc6cdf788eeb92",
    },
    "14res": {
        "train": "feec35b67e697ad6908f14e8579fc3a025714485976784db0bf4018ddb32e97e",
        "dev": "80a7a26e642df87db2c9ae7e1173827cb718c2ff88f11614f5c652163b1d62d1",
        "test": "e3dcc31f520bc2e654fc6b2c588bb3e0c7f0f24b93a56dc585a3079480d871a5",
    },
    "15res": {
        "train": "11c5abe1de8ad284a8d06596a8be45674e0ec153beb161b8378f88f61bf2b5db",
        "dev": "14b900f7fa7327c479091d3905c3706c72f35f8af825dc2e114da64cf9f8d270",
        "test": "1079183e82e91cb2e6c93e79826c47230bca9152631fff5c37bac450062c0153",
    },
    "16res": {
        "train": "6cbbd94268889e751422776f3558212650e633e3c39366cc33b5a5785fd310a4",
        "dev": "c3a6bf12a879c947842964725a4e387ba85619bfc8e5ed8a889ebe87e9784594",
        "test": "de842428dc8bc11a4eee87b0ba382b0a59ef37b973a92829759caa8664208630",
    },
}


def _corpus(part: str) -> Corpus:
    source = on_github(
        "yangheng95/ABSADatasets",
        "676bcd3d88a901853c74acf364c9ad5c431b0e23",
        f"datasets/aste_datasets/400.SemEval/{_FOLDERS[part]}",
        f"aste-v2/{part}",
    )
    return Corpus(
        name=f"aste-v2-{part}",
        credit="Xu et al. 2020",
        licence="for research only",
        read=partial(read_triplets, separator=" "),
        splits={name: Split((source(f"{name}.txt", sha),)) for name, sha in _SHA256[part].items()},
    )


CORPORA = [_corpus(part) for part in _FOLDERS]
