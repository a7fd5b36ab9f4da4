"""Reviews from many newer kinds of product, model-labelled with a point on each opinion.

Only its model-written reviews are redistributed, so the other files must be under ``PINGXI_DATA``.
"""

from pingxi.data_scripts.corpus import Corpus, Source, Split, whole_records, written

_FILES = {name: f"{name}.jsonl" for name in ("train", "dev", "test")}

CORPORA = [
    Corpus(
        name="wide",
        credit="Public reviews, model-labelled by the pingxi project; 'written' is model-written",
        licence="the texts keep their sources' terms, and most sources state none",
        read=whole_records,
        splits={
            name: Split((Source(f"wide/{file}"),))
            for name, file in (_FILES | {"unlabelled": "unlabelled.jsonl.xz"}).items()
        }
        | {"written": written("wide")},
    )
]
