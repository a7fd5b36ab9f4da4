"""The ``og-att`` recipe: Shao, Zhang, Huang and Xiang's classifier of a whole review."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from datasets import Dataset, Features, List, Value
from transformers import EvalPrediction

from pingxi.errors import PingxiError
from pingxi.files.parses import read_parses
from pingxi.metrics.review_level import label_scores, macro_f1
from pingxi.modeling.modeling_og_att import OgAttConfig, OgAttModel
from pingxi.modeling.parsing import Parse, parse_key
from pingxi.modeling.records import POLARITIES, Record
from pingxi.modeling.tokenization_trees import TreeTokenizer
from pingxi.training.batches import Example
from pingxi.training.neural import NeuralRecipe, Settings
from pingxi.training.parse_cache import cached_parses
from pingxi.training.word_vectors import pretrain, vocabulary

_DECAY_PER_EPOCH = 0.9


@dataclass(frozen=True, kw_only=True)
class OgAttSettings(Settings):
    parser: str = "zh_core_web_sm"
    """A spaCy model. With none, every review needs a ready-made parse."""
    latin_parser: str = ""
    """A second spaCy model, for the sentences that are mostly in Latin letters."""
    parses: str = ""
    """Ready-made parses: CoNLL-U, or JSON Lines of words and heads."""
    ordered_neurons: bool = True
    gcn: bool = True
    attention: bool = True
    bidirectional: bool = True
    """Of the plain LSTM that stands in where ``ordered_neurons`` is off."""
    last_state: bool = False
    """A review is the state after its last word, as in a plain LSTM classifier, not their mean."""
    piece_vectors: bool = True
    """Each word also has a vector of its characters, which the paper does not have."""
    residual_attention: bool = False
    """Attention is added to the states. The paper's takes their place."""


class OgAttRecipe(NeuralRecipe[OgAttSettings]):
    example_features = Features(
        input_ids=List(Value("int32")),
        pieces=List(List(Value("int16"))),
        heads=List(Value("int16")),
        labels=Value("int8"),
    )
    takes_base = False
    field = "sentiment"
    levels = ("sentiment",)
    batch_rows = 32

    @classmethod
    def default_settings(cls, base: str | None) -> OgAttSettings:
        return OgAttSettings(epochs=4, learning_rate=1e-3, batch_tokens=4096, evaluations=4)

    def build(self, train: Dataset) -> None:
        settings = self.settings
        parsers = {"parser": settings.parser, "latin_parser": settings.latin_parser}
        self.tokenizer = TreeTokenizer(encoding=vocabulary([]), **parsers)
        self.tokenizer.ready_parses = read_parses(settings.parses) if settings.parses else {}
        trees = self._parses(train["text"][:])
        ready = self.tokenizer.ready_parses
        encoding = vocabulary(word for tree in trees for word, _ in tree)
        self.tokenizer = TreeTokenizer(encoding=encoding, **parsers)
        self.tokenizer.ready_parses = ready

        labelled = set(train["sentiment"][:])
        config = OgAttConfig(
            **self.switches(OgAttConfig),
            polarities=[name for name in POLARITIES if name in labelled],
            n_tokens=len(encoding.tokens),
        )
        self.model = OgAttModel(config)
        if rows := [encoding.ids_of(word for word, _ in tree) for tree in trees if tree]:
            pretrain(self.model.words, rows, settings.seed)

    def _parses(self, texts: Sequence[str]) -> list[Parse]:
        ready, settings = self.tokenizer.ready_parses, self.settings
        missing = [text for text in texts if parse_key(text) not in ready]
        if missing and settings.parser:
            ready.update(cached_parses(missing, settings.parser, settings.latin_parser))
        trees: list[Parse] = self.tokenizer.parses(texts)
        return trees

    def predict(self, texts: Sequence[str]) -> list[Any]:
        self._parses(texts)  # so that dev is parsed once
        return super().predict(texts)

    def examples(self, records: list[Record]) -> Iterator[Example]:
        """Each window of a long review has the review's label."""
        records = [record for record in records if record["sentiment"]]
        for record, tree in zip(records, self._parses([r["text"] for r in records]), strict=True):
            if record["sentiment"] not in self.model.config.polarities:
                raise PingxiError(f"the training reviews have none that is {record['sentiment']}")
            label = self.model.config.polarities.index(record["sentiment"])
            for window in self.tokenizer.windows(tree, self.window_size):
                yield window | {"labels": label}

    def compute_metrics(self, evaluation: EvalPrediction) -> dict[str, float]:
        names = self.model.config.polarities
        found, expected = evaluation.predictions.argmax(1), evaluation.label_ids
        scores = label_scores([{names[i]} for i in found], [{names[i]} for i in expected], names)
        return {"accuracy": 100 * float((found == expected).mean()), "f1": macro_f1(scores)}

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.model.parameters(), self.settings.learning_rate, fused=True)

    def schedule(self, optimizer: torch.optim.Optimizer, steps_per_epoch: int) -> Any:
        return torch.optim.lr_scheduler.StepLR(optimizer, steps_per_epoch, _DECAY_PER_EPOCH)


RECIPE = OgAttRecipe
