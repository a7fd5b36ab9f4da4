"""The ``datasets`` builder that serves every corpus."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from datasets import Features, List, Value

from pingxi.data_scripts.corpus import Corpus, hash_split
from pingxi.errors import PingxiError
from pingxi.files.digests import file_digest

_SPAN = {"text": Value("string"), "start": Value("int32"), "end": Value("int32")}
RECORD_FEATURES = Features(
    text=Value("string"),
    opinions=List(
        {
            "target": _SPAN,
            "expression": _SPAN,
            "polarity": Value("string"),
            "category": Value("string"),
            "point": Value("string"),
            "score": Value("float64"),
        }
    ),
    sentiment=Value("string"),
    aspects=List(Value("string")),
)


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """Builds one split of a corpus, which ``datasets`` then calls ``train``."""

    def __init__(self, corpus: Corpus, split: str, **kwargs: Any) -> None:
        if split not in corpus.splits:
            raise PingxiError(
                f"{corpus.name} has no split {split}; choose from {', '.join(corpus.splits)}"
            )
        self.corpus, self.split = corpus, corpus.splits[split]
        self.paths = [source.fetch() for source in self.split.sources]
        self.digest = _joint_digest(self.paths)
        # The cache is keyed by the files and by the readers, so that neither can go stale.
        readers = _joint_digest(sorted(Path(__file__).parent.glob("*.py")))
        key = f"{corpus.name}-{split}-{self.digest[:16]}-{readers[:8]}"
        super().__init__(dataset_name="pingxi", config_name=key, **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            features=RECORD_FEATURES, citation=self.corpus.credit, license=self.corpus.licence
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(name="train")]

    def _generate_examples(self) -> Iterator[tuple[int, Any]]:
        for index, record in enumerate(self.corpus.read(*self.paths)):
            if hash_split(record["text"]) in self.split.parts:
                yield index, dict.fromkeys(RECORD_FEATURES) | record


def load_corpus(corpus: Corpus, split: str) -> tuple[datasets.Dataset, str]:
    """A split's records, and the SHA-256 of what they were read from."""
    builder = CorpusBuilder(corpus, split)
    try:
        builder.download_and_prepare()
    except datasets.exceptions.DatasetGenerationError as error:
        raise PingxiError(f"cannot read {builder.paths[0]}: {error.__cause__}") from error
    return builder.as_dataset("train"), builder.digest


def _joint_digest(paths: list[Path]) -> str:
    digests = [file_digest(path) for path in paths]
    return digests[0] if len(paths) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
