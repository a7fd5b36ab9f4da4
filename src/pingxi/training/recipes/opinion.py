"""The ``opinion`` recipe: fine-tune an opinion model, or train a new one."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from datasets import Dataset, Features, List, Value
from transformers import PreTrainedConfig

from pingxi.inference.loading import load
from pingxi.inference.model_folders import BUNDLED_MODEL
from pingxi.inference.torch_backend import load_model
from pingxi.labelled import Labelled
from pingxi.metrics.exact import exact_score
from pingxi.modeling.decoding import Decoder
from pingxi.modeling.encoding import encoding_of
from pingxi.modeling.modeling_opinion import OpinionConfig, OpinionModel
from pingxi.modeling.points import point_classes
from pingxi.modeling.records import POLARITIES, Record, is_placed
from pingxi.training import bases
from pingxi.training.augmentation import (
    RELATIVE_ADJECTIVES,
    join,
    retype,
    swap_targets,
    without_stale_points,
)
from pingxi.training.batches import Columns, Example
from pingxi.training.calibration import calibrated, fit_calibration
from pingxi.training.characters import tokenizer_from_texts, with_new_characters
from pingxi.training.neural import NeuralRecipe, Settings, labelled_windows
from pingxi.training.optimizers import MuonWithAdamW, fine_tuning_optimizer
from pingxi.training.points import best_point_threshold, carry_over, choose_points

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
THRESHOLDS = [step / 100 for step in range(20, 81, 2)]


@dataclass(frozen=True, kw_only=True)
class OpinionSettings(Settings):
    retyped_share: float = 0.0
    """The share of reviews whose punctuation is dropped or typed as spaces or symbols."""
    joined_share: float = 0.0
    """The share of reviews that are joined to the one before, so that long ones are seen."""
    swapped_share: float = 0.0
    """The share of targets that take another's words, anew at each step."""
    masked_share: float = 0.0
    """The share of tokens that are hidden, anew at each step."""
    embeddings_from: str = ""
    """With ``--base small``: an encoder whose embeddings' principal components start ours."""
    min_point_count: int = 3
    """A point with fewer labels is learned as one that has no name."""
    frozen_layers: int = 0
    """On a pretrained encoder: how many of its lower layers stay as they are."""
    encoder_dropout: bool = True
    """On a pretrained encoder: whether its own dropout is used."""


class OpinionRecipe(NeuralRecipe[OpinionSettings]):
    default_base = str(BUNDLED_MODEL)
    example_features = Features(
        input_ids=List(Value("int32")),
        labels=List(Value("int16")),
        label_scores=List(Value("float32")),
    )
    levels = ("triplet",)
    learns_from_teachers = True

    @classmethod
    def default_settings(cls, base: str | None) -> OpinionSettings:
        if base == SMALL:
            return OpinionSettings(
                epochs=10,
                learning_rate=4e-3,
                batch_tokens=6000,
                retyped_share=0.12,
                joined_share=0.15,
                swapped_share=0.2,
                masked_share=0.05,
            )
        if _saved_config(str(base)).get("small_encoder"):
            return OpinionSettings(epochs=10, learning_rate=1e-3, batch_tokens=512, min_steps=500)
        return OpinionSettings(epochs=4, learning_rate=7e-5)

    def build(self, train: Dataset) -> None:
        opinions = train.data.column("opinions").combine_chunks().flatten()
        categories = sorted(opinions.field("category").drop_null().unique().to_pylist())
        named = opinions.filter(opinions.field("point").is_valid())
        pairs = zip(*(named.field(name).to_pylist() for name in ("point", "polarity")), strict=True)
        classes = {
            "categories": categories,
            "points": choose_points(pairs, self.settings.min_point_count) or None,
        }
        base, texts = str(self.base), train["text"][:]
        if base == SMALL:
            self._build_small(texts, classes)
        elif _saved_config(base).get("model_type") == OpinionConfig.model_type:
            self._continue_from(base, texts, **classes)
        else:
            encoder = bases.load_encoder(base)
            self.tokenizer = bases.load_tokenizer(base, texts)
            config = OpinionConfig(encoder_config=encoder.config, point_width=512, **classes)
            self.model = OpinionModel(config)
            self.model.encoder.load_state_dict(encoder.state_dict())
        self.model.config.tidies_text = True
        if not self.model.config.small_encoder:
            if self.settings.frozen_layers:
                bases.freeze_lower_layers(self.model.encoder, self.settings.frozen_layers)
            if not self.settings.encoder_dropout:
                bases.remove_dropout(self.model.encoder)

    def _build_small(self, texts: list[str], classes: dict[str, Any]) -> None:
        self.tokenizer = tokenizer_from_texts(texts)
        tokens = self.tokenizer.pingxi_encoding.tokens
        shape = {"n_tokens": len(tokens)} | SMALL_ENCODER
        self.model = OpinionModel(OpinionConfig(small_encoder=shape, **classes))
        table = self.model.encoder.embeddings.characters.weight.data.normal_(std=0.5)
        if source := self.settings.embeddings_from:
            for index, vector in bases.principal_embeddings(source, tokens, shape["width"]).items():
                table[index] = 0.5 * vector

    def _continue_from(self, base: str, texts: list[str], categories: Any, points: Any) -> None:
        """The categories become the training data's, keeping what is known of each."""
        self.model, self.tokenizer = load_model(base)
        known, old = list(self.model.config.categories), self.model.pairs.category
        new = torch.nn.Linear(old.in_features, max(len(categories), 1))
        for index, name in enumerate(categories):
            if name in known:
                new.weight.data[index] = old.weight.data[known.index(name)]
                new.bias.data[index] = old.bias.data[known.index(name)]
        self.model.pairs.category, self.model.config.categories = new, categories
        self.model.config.points, known_points = points, self.model.namer
        self.model.namer = self.model.new_namer()
        if known_points and self.model.namer:
            carry_over(known_points, self.model.namer)
        self.model.config.calibration = OpinionConfig.calibration
        if self.model.config.small_encoder:
            self._add_characters(texts)

    def _add_characters(self, texts: list[str]) -> None:
        """Each starts as the unknown token, which is how the base read it."""
        self.tokenizer = with_new_characters(self.tokenizer, texts)
        embeddings = self.model.encoder.embeddings
        known, size = embeddings.characters.weight.data, self.tokenizer.vocab_size
        added = known[self.tokenizer.unk_token_id].expand(size - len(known), -1)
        table = torch.cat([known, added])
        embeddings.characters = torch.nn.Embedding.from_pretrained(table, freeze=False)
        self.model.config.small_encoder["n_tokens"] = size

    def score_before(self, dev: Labelled) -> float | None:
        if self.base == SMALL or "threshold" not in _saved_config(str(self.base)):
            return None
        return self.f1(load(self.base).extract(dev.texts), dev)

    def examples(self, records: list[Record]) -> Iterator[Example]:
        rng = random.Random(f"{self.settings.seed}{records[0]['text']}")
        records = self._varied(records, rng)
        config = self.model.config
        polarity_ids = {name: index for index, name in enumerate(POLARITIES)}
        category_ids = {name: index for index, name in enumerate(config.categories)}
        point_ids = {pair: index for index, pair in enumerate(point_classes(config.points))}
        windows = self.windows(records)
        unused = {id(o) for record in records for o in record["opinions"] if is_placed(o)}
        for window, input_ids, opinions in labelled_windows(windows, records):
            labels: list[int] = []
            scores = []
            for opinion in opinions:
                target, expression = (
                    (span and windows.positions(window, span)) or (0, 0)
                    for span in (opinion["target"], opinion["expression"])
                )
                widest = max(target[1] - target[0], expression[1] - expression[0]) + 1
                if opinion["expression"] and widest <= config.max_span:
                    polarity = polarity_ids.get(opinion["polarity"] or "", -1)
                    category = category_ids.get(opinion["category"], -1)
                    point = point_ids.get((opinion["polarity"], opinion["point"]), 0)
                    point = point if opinion["point"] and opinion["polarity"] else -1
                    labels += [*target, *expression, polarity, category, point]
                    scores.append(opinion["score"] or 1.0)
                    unused.discard(id(opinion))
            yield {"input_ids": input_ids, "labels": labels, "label_scores": scores}
        self.unusable_labels += len(unused)

    def _varied(self, records: list[Record], rng: random.Random) -> list[Record]:
        groups: list[list[Record]] = []
        for record in records:
            if not groups or rng.random() >= self.settings.joined_share:
                groups.append([])
            retyped = rng.random() < self.settings.retyped_share
            groups[-1].append(retype(record, rng) if retyped else record)
        return [join(group, rng) for group in groups]

    def perturb(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        ids, settings = batch["input_ids"], self.settings
        if settings.swapped_share:
            relative = set(encoding_of(self.tokenizer).encode([RELATIVE_ADJECTIVES]).ids.tolist())
            ids = swap_targets(ids, batch["labels"], settings.swapped_share, relative)
            batch = batch | {
                "labels": without_stale_points(batch["labels"], ids != batch["input_ids"])
            }
        if settings.masked_share:
            # Not the unknown token, which stands for emoji and so tends to end a span.
            hidden = torch.rand(ids.shape, device=ids.device) < settings.masked_share
            hidden[:, 0] = False
            ids = ids.masked_fill(hidden, self.tokenizer.pad_token_id)
        return batch | {"input_ids": ids}

    def collate(self, columns: Columns) -> dict[str, torch.Tensor]:
        counts = torch.tensor([len(scores) for scores in columns["label_scores"]])
        rows = torch.arange(len(counts)).repeat_interleave(counts)
        labels = torch.tensor([n for row in columns["labels"] for n in row], dtype=torch.long)
        return super().collate({"input_ids": columns["input_ids"]}) | {
            "labels": torch.column_stack([rows, labels.view(-1, 7)]),
            "label_scores": torch.tensor([s for row in columns["label_scores"] for s in row]),
        }

    def optimizer(self) -> torch.optim.Optimizer:
        rate = self.settings.learning_rate
        if self.base == SMALL:
            return MuonWithAdamW(self.model, rate, weight_decay=0.07)
        head_factor = 1.0 if self.model.config.small_encoder else 10.0
        return fine_tuning_optimizer(self.model, self.model.encoder, rate, head_factor)

    def dev_score(self, dev: Labelled) -> float:
        """Also sets the threshold. Decoding is greedy, so one pass at the lowest serves all."""
        self.model.config.threshold = THRESHOLDS[0]
        found = self.predict(dev.texts)

        def f1_at(threshold: float) -> float:
            kept = [[o for o in opinions if o["score"] >= threshold] for opinions in found]
            return exact_score(kept, dev.opinions, "triplet", dev.match)["f1"]

        # Among equals, the threshold nearest one half.
        best = max(sorted(THRESHOLDS, key=lambda threshold: abs(threshold - 0.5)), key=f1_at)
        self.model.config.threshold = best
        return f1_at(best)

    def final_score(self, dev: Labelled) -> float:
        """Calibration keeps the order of scores, so the threshold only moves with them."""
        config = self.model.config
        config.threshold = THRESHOLDS[0]
        calibration = fit_calibration(self.predict(dev.texts), dev)
        self.dev_score(dev)
        config.calibration = calibration
        config.threshold = round(calibrated(config.threshold, calibration), 3)
        if config.points and "point" in dev.levels(self.field):
            windows = self.model.windows(dev.texts, self.tokenizer)
            with torch.no_grad():
                config.point_threshold = best_point_threshold(
                    Decoder.of(vars(config)), windows, self.model.score_batch, dev
                )
        return super().dev_score(dev)


def _saved_config(base: str) -> dict[str, object]:
    with bases.loading_base(base):
        return dict(PreTrainedConfig.get_config_dict(base)[0])


RECIPE = OpinionRecipe
