"""The ``biregu`` recipe: Zhao, Wang and Chu's aspect-term tagger."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from datasets import Dataset, Features, List, Value

from pingxi.errors import PingxiError
from pingxi.labelled import load_labelled
from pingxi.modeling.encoding import encoding_of
from pingxi.modeling.modeling_biregu import BiReguConfig, BiReguModel
from pingxi.modeling.tokenization_vocabulary import WORD, VocabularyTokenizer, folded
from pingxi.training import bases
from pingxi.training.neural import Settings
from pingxi.training.optimizers import fine_tuning_optimizer
from pingxi.training.tagging import TaggingRecipe
from pingxi.training.vector_files import read_vectors
from pingxi.training.word_vectors import copy_vectors, pretrain, vocabulary

_UNKNOWN_SHARE = 0.05
_TRUSTED_COUNT = 50

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class BiReguSettings(Settings):
    vectors: str = ""
    """General vectors: a word2vec or GloVe file, or a spaCy model. ``--base`` takes their place."""
    vocabulary: int = 60_000
    """How many of their commonest words the model keeps, beside those of the training text."""
    domain_text: str = ""
    """More unlabelled reviews for the domain vectors."""
    domain_vectors: bool = True
    regu: bool = True
    attention: bool = True
    second_layer: bool = True
    gates_read_cell: bool = False
    """Gates read the last cell state, as in Luo et al. The paper's read the last hidden state."""
    residual_attention: bool = True
    """Attention is added to the states. The paper's takes their place."""
    hidden_width: int = 150
    """In each direction."""


class BiReguRecipe(TaggingRecipe[BiReguSettings]):
    example_features = Features(input_ids=List(Value("int32")), labels=List(Value("int16")))
    levels = ("target", "pair")
    tags_polarity = False

    @classmethod
    def default_settings(cls, base: str | None) -> BiReguSettings:
        if base:
            return BiReguSettings(epochs=5, learning_rate=4e-5, batch_tokens=512, evaluations=5)
        return BiReguSettings(epochs=30, learning_rate=1e-3, batch_tokens=512, evaluations=3)

    def build(self, train: Dataset) -> None:
        settings, texts = self.settings, list(train["text"][:])
        if self.base and settings.vectors:
            raise PingxiError("give either --base or the setting vectors, not both")
        if settings.hidden_width <= 0 or 2 * settings.hidden_width % BiReguConfig.n_heads:
            raise PingxiError("the setting hidden_width must be a multiple of 3")
        if settings.domain_text:
            texts += load_labelled(settings.domain_text, field="text").texts
        self.choose_tags(train)
        config = BiReguConfig(tags=self.tags, **self.switches(BiReguConfig))
        if self.base:
            self._build_on_encoder(config, self.base, texts)
        else:
            self._build_on_vectors(config, texts)
        if settings.domain_vectors:
            tokens = encoding_of(self.tokenizer).encode(texts)
            rows = [row.tolist() for row in np.split(tokens.ids, tokens.bounds[1:-1])]
            pretrain(self.model.domain, rows, settings.seed, skip_gram=True)
            # A word seen a few times has a vector of noise, which the tagger would memorise.
            counts = torch.from_numpy(np.bincount(tokens.ids, minlength=config.n_tokens))
            self.model.domain.weight.data *= (counts / (counts + _TRUSTED_COUNT))[:, None]
            self.model.domain.requires_grad_(False)

    def _build_on_encoder(self, config: BiReguConfig, base: str, texts: list[str]) -> None:
        encoder = bases.load_encoder(base)
        self.tokenizer = bases.load_tokenizer(base, texts)
        config.encoder_config, config.n_tokens = encoder.config, encoder.config.vocab_size
        self.model = BiReguModel(config)
        self.model.encoder.load_state_dict(encoder.state_dict())

    def _build_on_vectors(self, config: BiReguConfig, texts: list[str]) -> None:
        words = [folded(word) for text in texts for word in WORD.findall(text)]
        vectors = {}
        if source := self.settings.vectors:
            vectors = read_vectors(source, self.settings.vocabulary, words)
            vectors = {word: vector for word, vector in vectors.items() if WORD.fullmatch(word)}
            config.general_width = len(next(iter(vectors.values())))
        else:
            logger.warning(
                "No general vectors were given, so they are learned from the labels alone. "
                "--set vectors=FILE or --base ENCODER does far better"
            )
        encoding = vocabulary(words, also=vectors)
        self.tokenizer, config.n_tokens = (
            VocabularyTokenizer(encoding=encoding),
            len(encoding.tokens),
        )
        self.model = BiReguModel(config)
        if vectors:
            copy_vectors(self.model.general, encoding, vectors)
            # Fixed, so that a word met only after training still lies beside its like.
            self.model.general.requires_grad_(False)

    def perturb(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """Few training words lack a vector, so some are hidden to teach the unknown one."""
        if self.base:
            return batch
        ids = batch["input_ids"]
        hidden = torch.rand(ids.shape, device=ids.device) < _UNKNOWN_SHARE
        return batch | {"input_ids": ids.masked_fill(hidden, self.tokenizer.unk_token_id)}

    def optimizer(self) -> torch.optim.Optimizer:
        rate = self.settings.learning_rate
        if self.base:
            return fine_tuning_optimizer(self.model, self.model.encoder, rate)
        # Added attention learns slowly, or it memorises whole sentences.
        slow = ("attention.",) * self.settings.residual_attention
        named = list(self.model.named_parameters())
        groups: list[dict[str, Any]] = [
            {"params": [own for name, own in named if not name.startswith(slow)]},
            {"params": [own for name, own in named if name.startswith(slow)], "lr": rate / 10},
        ]
        return torch.optim.Adam(groups, rate, fused=True)


RECIPE = BiReguRecipe
