"""The ``opinion`` recipe: fine-tune an opinion model, or train a new one."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from datasets import Dataset, Features, List, Value
from transformers import EvalPrediction, PreTrainedConfig

from pingxi.inference.loading import load
from pingxi.inference.model_folders import BUNDLED_MODEL
from pingxi.inference.torch_backend import load_model
from pingxi.labelled import Labelled, from_records
from pingxi.modeling.base import PADDING_LABEL
from pingxi.modeling.decoding import without_overlaps
from pingxi.modeling.encoding import encoding_of
from pingxi.modeling.modeling_opinion import OpinionConfig, OpinionModel
from pingxi.modeling.points import point_classes
from pingxi.modeling.records import POLARITIES, Record, is_placed
from pingxi.training import adapting, augmentation, bases, thresholds
from pingxi.training.batches import Batches, Example, make_examples
from pingxi.training.calibration import calibrated, fit_calibration
from pingxi.training.characters import is_chinese, tokenizer_from_texts
from pingxi.training.neural import NeuralRecipe, Settings, headline_scores, labelled_windows
from pingxi.training.optimizers import MuonWithAdamW, fine_tuning_optimizer
from pingxi.training.rehearsal import Rehearsal
from pingxi.training.schemes import choose_categories, choose_points

SMALL = "small"
SMALL_ENCODER: dict[str, Any] = {
    "width": 128,
    "hidden_width": 512,
    "n_blocks": 5,
    "n_heads": 4,
    "kernel_size": 5,
    "n_pairs": 50_021,
    "pair_width": 24,
    "dropout": 0.06,
}
_LABEL_WIDTH = 7
_LABELS_TO_CHOOSE_BY = 300
_CONVENTION_SAMPLE = 500
_REHEARSED_STEP_ON_AN_ENCODER = 4


@dataclass(frozen=True, kw_only=True)
class OpinionSettings(Settings):
    categories: str = "auto"
    """Whether the labels' categories ``extend`` the base's, or ``replace`` them."""
    points: str = "auto"
    min_point_count: int = 3
    """A point with fewer labels is learned as one that has no name."""
    rehearsal: bool = True
    """Whether an opinion model also trains on its own answers, so as to keep them."""
    base_share: float = 0.0
    """How far the weights move back to the base's, unless the labels' convention differs."""
    muon: bool = False
    """Train with Muon, which suits long runs of the small encoder, in place of AdamW."""
    retyped_share: float = 0.0
    """The share of reviews whose punctuation and spaces are typed in another way."""
    joined_share: float = 0.0
    """The share of reviews that are joined to the one before, so that long ones are seen."""
    swapped_share: float = 0.0
    """The share of targets that take another's words, anew at each step."""
    masked_share: float = 0.0
    """The share of tokens that are hidden, anew at each step."""
    embeddings_from: str = ""
    """With ``--base small``: an encoder whose embeddings' principal components start ours."""
    frozen_layers: int = 0
    """On a pretrained encoder: how many of its lower layers stay as they are."""
    encoder_dropout: bool = True
    """On a pretrained encoder: whether its own dropout is used."""


class OpinionRecipe(NeuralRecipe[OpinionSettings]):
    default_base = str(BUNDLED_MODEL)
    example_features = Features(
        input_ids=List(Value("int32")),
        labels=List(List(Value("int32"))),
        label_scores=List(Value("float32")),
    )
    levels = ("triplet",)
    learns_from_teachers = True

    _rehearsal: Rehearsal | None = None
    _rehearses = False

    @classmethod
    def default_settings(cls, base: str | None) -> OpinionSettings:
        if base == SMALL:
            return OpinionSettings(
                epochs=10,
                learning_rate=4e-3,
                batch_tokens=6000,
                muon=True,
                retyped_share=0.12,
                joined_share=0.15,
                swapped_share=0.2,
                masked_share=0.05,
            )
        if _saved_config(str(base)).get("small_encoder"):
            return OpinionSettings(
                epochs=10,
                learning_rate=1e-3,
                batch_tokens=512,
                min_steps=500,
                min_point_count=2,
                base_share=0.6,
            )
        return OpinionSettings(epochs=4, learning_rate=7e-5)

    @cached_property
    def _continues(self) -> bool:
        """Whether the base is itself an opinion model."""
        saved = {} if self.base == SMALL else _saved_config(str(self.base))
        return saved.get("model_type") == OpinionConfig.model_type

    def build(self, train: Dataset) -> None:
        settings, texts = self.settings, train["text"][:]
        if self._continues:
            self.model, self.tokenizer = load_model(str(self.base))
        elif self.base == SMALL:
            self._build_small(texts)
        else:
            self._build_on_encoder(str(self.base), texts)
        config = self.model.config
        config.tidies_text = True
        categories = choose_categories(train, config.categories, settings.categories)
        points = choose_points(
            train, config.points or {}, settings.points, settings.min_point_count
        )
        self._schemes = {"categories": categories, "points": points}
        adapting.set_categories(self.model, categories.names)
        adapting.set_points(self.model, points.names)
        if not config.small_encoder:
            bases.lighten(self.model.encoder, settings.frozen_layers, settings.encoder_dropout)
        elif self._continues:
            self.tokenizer = adapting.add_characters(self.model, self.tokenizer, texts)
        if self._continues and settings.rehearsal and is_chinese(texts):
            extended = ["category"] * categories.extends + ["point"] * points.extends
            step = 1 if config.small_encoder else _REHEARSED_STEP_ON_AN_ENCODER
            self._rehearsal = Rehearsal(str(self.base), config.calibration, extended, step)
            sample = train.select(range(0, len(train), len(train) // _CONVENTION_SAMPLE + 1))
            self._rehearses = self._rehearsal.suits(sample.to_list())

    def _build_small(self, texts: list[str]) -> None:
        self.tokenizer = tokenizer_from_texts(texts)
        tokens = self.tokenizer.pingxi_encoding.tokens
        shape = {"n_tokens": len(tokens)} | SMALL_ENCODER
        self.model = OpinionModel(OpinionConfig(small_encoder=shape))
        table = self.model.encoder.embeddings.characters.weight.data.normal_(std=0.5)
        if source := self.settings.embeddings_from:
            for index, vector in bases.principal_embeddings(source, tokens, shape["width"]).items():
                table[index] = 0.5 * vector

    def _build_on_encoder(self, base: str, texts: list[str]) -> None:
        encoder = bases.load_encoder(base)
        self.tokenizer = bases.load_tokenizer(base, texts)
        self.model = OpinionModel(OpinionConfig(encoder_config=encoder.config, point_width=512))
        self.model.encoder.load_state_dict(encoder.state_dict())

    def examples(self, records: list[Record]) -> Iterator[Example]:
        config = self.model.config
        polarity_ids = {name: index for index, name in enumerate(POLARITIES)}
        category_ids = {name: index for index, name in enumerate(config.categories)}
        point_ids = {pair: index for index, pair in enumerate(point_classes(config.points))}
        known_points = {point for _, point in point_ids}
        windows = self.windows(records)
        unused = {id(o) for record in records for o in record["opinions"] if is_placed(o)}
        for window, input_ids, opinions in labelled_windows(windows, records):
            labels, scores = [], []
            for opinion in opinions:
                target, expression = (
                    (span and windows.positions(window, span)) or (0, 0)
                    for span in (opinion["target"], opinion["expression"])
                )
                widest = max(target[1] - target[0], expression[1] - expression[0]) + 1
                if opinion["expression"] and widest <= config.max_span:
                    polarity = polarity_ids.get(opinion["polarity"] or "", -1)
                    category = category_ids.get(opinion["category"], -1)
                    # A point that the model lacks is one to leave unnamed. One of the other
                    # polarity is a slip, and teaches nothing.
                    unlisted = -1 if opinion["point"] in known_points else 0
                    point = point_ids.get((opinion["polarity"], opinion["point"]), unlisted)
                    labels.append(
                        [*target, *expression, polarity, category, -1 if polarity < 0 else point]
                    )
                    scores.append(opinion["score"] or 1.0)
                    unused.discard(id(opinion))
            # Never empty, so that any batch has the same number of dimensions.
            yield {
                "input_ids": input_ids,
                "labels": labels or [[PADDING_LABEL] * _LABEL_WIDTH],
                "label_scores": scores or [0.0],
            }
        self.unusable_labels += len(unused)

    def varied(self, records: list[Record]) -> list[Record]:
        if self._rehearsal:
            records = self._rehearsal.with_blanks_filled(records)
        rng = random.Random(f"{self.settings.seed}{records[0]['text']}")
        return augmentation.vary(
            records, self.settings.retyped_share, self.settings.joined_share, rng
        )

    def perturb(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        ids, labels, settings = batch["input_ids"], batch["labels"], self.settings
        if settings.swapped_share:
            relative = encoding_of(self.tokenizer).encode([augmentation.RELATIVE_ADJECTIVES]).ids
            ids = augmentation.swap_targets(
                ids, labels, settings.swapped_share, set(relative.tolist())
            )
            labels = augmentation.without_stale_points(labels, ids != batch["input_ids"])
        if settings.masked_share:
            # Not the unknown token, which stands for emoji and so tends to end a span.
            hidden = torch.rand(ids.shape, device=ids.device) < settings.masked_share
            hidden[:, 0] = False
            ids = ids.masked_fill(hidden, self.tokenizer.pad_token_id)
        return batch | {"input_ids": ids, "labels": labels}

    @cached_property
    def _rehearsal_batches(self) -> Batches | None:
        if not (self._rehearsal and self._rehearses):
            return None
        records = from_records("rehearsal", self._rehearsal.records()).records
        examples = make_examples(records, self.examples, self.example_features)
        return Batches(examples, self.settings.batch_tokens, None, self.settings.seed)

    def rehearsal_batch(self) -> dict[str, torch.Tensor] | None:
        batches = self._rehearsal_batches
        return self.collate(batches[int(torch.randint(len(batches), ()))]) if batches else None

    def optimizer(self) -> torch.optim.Optimizer:
        rate = self.settings.learning_rate
        if self.settings.muon:
            return MuonWithAdamW(self.model, rate, weight_decay=0.07)
        head_factor = 1.0 if self.model.config.small_encoder else 10.0
        return fine_tuning_optimizer(self.model, self.model.encoder, rate, head_factor)

    def compute_metrics(self, evaluation: EvalPrediction) -> dict[str, float]:
        """Of triplets."""
        found, expected = (
            np.column_stack([np.nonzero(own[..., 0] >= 0)[0], own[own[..., 0] >= 0]])
            for own in (evaluation.predictions, evaluation.label_ids[0])
        )
        found = found[np.lexsort((found[:, 3], found[:, 0]))]
        # As offsets are, with an end past the span's last token, and 0 for an implicit target's.
        spans = found[:, :5].astype(np.int64) + (found[:, :5] > 0) * [0, 0, 1, 0, 1]
        found = found[without_overlaps(spans, found[:, -1])]
        answers, labels = (set(map(tuple, own[:, :6].tolist())) for own in (found, expected))
        return headline_scores(len(answers & labels), len(answers), len(labels))

    def can_choose_by(self, dev: Labelled) -> bool:
        """A base's own thresholds and calibration are better than those of a few reviews."""
        return not self._continues or sum(map(len, dev.opinions)) >= _LABELS_TO_CHOOSE_BY

    def dev_score(self, dev: Labelled) -> float:
        if not self.can_choose_by(dev):
            return super().dev_score(dev)
        return thresholds.best_threshold(self._at_the_lowest_threshold(dev), dev)[1]

    def final_score(self, dev: Labelled) -> float:
        """Calibration keeps the order of scores, so the threshold only moves with them."""
        config = self.model.config
        share = self.settings.base_share
        if self._continues and share and (self._rehearses or not self._rehearsal):
            adapting.blend(self.model, load_model(str(self.base))[0], share)
        if self.can_choose_by(dev):
            config.calibration = OpinionConfig.calibration
            found = self._at_the_lowest_threshold(dev)
            config.calibration = fit_calibration(found, dev)
            raw = thresholds.best_threshold(found, dev)[0]
            config.threshold = round(calibrated(raw, config.calibration), 3)
            if config.points and "point" in dev.levels(self.field):
                config.point_threshold = thresholds.best_point_threshold(
                    self.model, self.tokenizer, dev
                )
        return super().dev_score(dev)

    def _at_the_lowest_threshold(self, dev: Labelled) -> Any:
        lowest = calibrated(thresholds.THRESHOLDS[0], self.model.config.calibration)
        return self.model.extract(dev.texts, self.tokenizer, threshold=lowest)

    def answers_before(self, texts: Sequence[str]) -> list[Any] | None:
        return load(self.base).extract(texts) if self._continues else None

    def changes(self) -> dict[str, Any]:
        changes: dict[str, Any] = {
            "schemes": {n: own.describe() for n, own in self._schemes.items()}
        }
        if self._rehearsal:
            changes["rehearsed"] = self._rehearses
            changes["kept"] = self._rehearsal.kept(self.predict(self._rehearsal.unrehearsed))
        return changes


def _saved_config(base: str) -> dict[str, object]:
    with bases.loading_base(base):
        return dict(PreTrainedConfig.get_config_dict(base)[0])


RECIPE = OpinionRecipe
