"""What every model family shares: its saved format, its pipeline and ``extract``."""

from collections.abc import Sequence
from inspect import get_annotations
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, PretrainedConfig, PreTrainedModel

from .encoding import encoding_of
from .pipeline import OpinionPipeline
from .records import Opinion
from .saved_format import FORMAT_VERSION, check_format_version
from .tokenization_characters import CharacterTokenizer
from .windows import Windows

REMOTE_TASK = "opinion-extraction"
BATCH_TOKENS = 2048
PADDING_LABEL = -100  # as Trainer pads labels


class PingxiConfig(PretrainedConfig):
    """``window_size`` is the most tokens read at once. Longer reviews are windowed.

    ``answer_field`` is the part of a record that the model gives: opinions, sentiment or aspects.
    ``opinion_parts`` says which of target, expression and polarity its opinions have.
    ``tidies_text`` says whether it reads past HTML and stray spaces: see ``tidying``.
    """

    _auto_class = "AutoConfig"

    format_version: int = FORMAT_VERSION
    answer_field: str = "opinions"
    opinion_parts: Sequence[str] = ()
    tidies_text: bool = False
    window_size: int = 128

    def __init_subclass__(cls) -> None:
        # Transformers 5 writes an __init__ for a config that has none of its own, and 4 does not.
        cls.__init__ = cls.__init__  # type: ignore[method-assign]
        super().__init_subclass__()

    def __init__(self, **kwargs: Any) -> None:
        """A family declares its settings and their defaults as annotated class attributes."""
        check_format_version(kwargs.pop("format_version", FORMAT_VERSION))
        ours = type(self).__mro__[: type(self).__mro__.index(PretrainedConfig)]
        for name in {name for family in ours for name in get_annotations(family)}:
            setattr(self, name, kwargs.pop(name, getattr(self, name)))
        if isinstance(saved := vars(self).get("encoder_config"), dict):
            self.encoder_config = AutoConfig.for_model(**saved)
        super().__init__(**kwargs)
        # Set here, a plain model.save_pretrained writes it too.
        pipeline = {"impl": f"pipeline.{OpinionPipeline.__name__}", "pt": ["AutoModel"]}
        self.custom_pipelines = {REMOTE_TASK: pipeline}

    @property
    def sub_configs(self) -> dict[str, type]:
        return {"encoder_config": AutoConfig} if vars(self).get("encoder_config") else {}


class PingxiModel(PreTrainedModel):
    _auto_class = "AutoModel"
    _supports_sdpa = True
    accepts_loss_kwargs = False
    tokenizer_class: type = CharacterTokenizer

    def _init_weights(self, module: nn.Module) -> None:
        # Transformers leaves some of these as uninitialised memory.
        if isinstance(module, nn.RNNBase):
            bound = module.hidden_size**-0.5
            for parameter in module.parameters():
                nn.init.uniform_(parameter, -bound, bound)
        else:
            super()._init_weights(module)

    def get_input_embeddings(self) -> nn.Module:
        embeddings: nn.Module = self.get_submodule(self._embeddings_name())
        return embeddings

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.set_submodule(self._embeddings_name(), value)

    def _embeddings_name(self) -> str:
        """Each family makes the table of its input ids before any other."""
        for name, module in self.named_modules():
            if isinstance(module, nn.Embedding):
                return str(name)
        raise NotImplementedError("this model has no embeddings")

    @torch.no_grad()
    def extract(self, texts: Sequence[str], tokenizer: Any, **options: Any) -> list[Any]:
        """Each text's opinions in reading order; or its sentiment, or its aspects."""
        if isinstance(texts, str):
            raise TypeError("extract takes a list of texts")
        return self.answer(texts, tokenizer, **options)

    def answer(self, texts: Sequence[str], tokenizer: Any) -> list[Any]:
        """A family replaces either this or ``read``."""
        return self.read(self.windows(texts, tokenizer), tokenizer)

    def windows(self, texts: Sequence[str], tokenizer: Any) -> Windows:
        config = self.config
        return Windows(texts, encoding_of(tokenizer), config.window_size, config.tidies_text)

    def read(self, windows: Windows, tokenizer: Any) -> list[list[Opinion]]:
        """Each family's way from windows to opinions."""
        raise NotImplementedError
