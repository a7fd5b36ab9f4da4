"""The ``token-tagger`` recipe: a stock token classifier, which loads with no custom code."""

from pathlib import Path

import torch
from datasets import Dataset, Features, List, Value
from transformers import AutoModelForTokenClassification

from pingxi.modeling.base import REMOTE_TASK
from pingxi.modeling.saved_format import FORMAT_VERSION, parts_in_tags
from pingxi.modeling.token_tagging import TaggerPipeline
from pingxi.training import bases
from pingxi.training.neural import Settings
from pingxi.training.optimizers import fine_tuning_optimizer
from pingxi.training.tagging import TaggingRecipe


class TokenTaggerRecipe(TaggingRecipe[Settings]):
    default_base = bases.DEFAULT_ENCODER
    example_features = Features(input_ids=List(Value("int32")), labels=List(Value("int16")))
    levels = ("target", "pair", "triplet")
    tags_polarity = True
    window_size = 128

    @classmethod
    def default_settings(cls, base: str | None) -> Settings:
        return Settings()

    def build(self, train: Dataset) -> None:
        self.choose_tags(train)
        self.tokenizer = bases.own_tokenizer(str(self.base))
        with bases.loading_base(str(self.base)):
            self.model = AutoModelForTokenClassification.from_pretrained(
                self.base,
                id2label=dict(enumerate(self.tags)),
                label2id={tag: index for index, tag in enumerate(self.tags)},
                ignore_mismatched_sizes=True,  # the base may be a tagger with other tags
                dtype=torch.float32,
                trust_remote_code=False,
            )
        config = self.model.config
        config.pingxi_tagger = {
            "format_version": FORMAT_VERSION,
            "answer_field": self.field,
            "opinion_parts": parts_in_tags(self.tags),
            "window_size": self.window_size,
        }
        pipeline = f"token_tagging.{TaggerPipeline.__name__}"
        config.custom_pipelines = {
            REMOTE_TASK: {"impl": pipeline, "pt": [AutoModelForTokenClassification.__name__]}
        }

    def optimizer(self) -> torch.optim.Optimizer:
        return fine_tuning_optimizer(self.model, self.model.base_model, self.settings.learning_rate)

    def save(self, folder: str | Path) -> None:
        TaggerPipeline(model=self.model, tokenizer=self.tokenizer).save_pretrained(folder)


RECIPE = TokenTaggerRecipe
