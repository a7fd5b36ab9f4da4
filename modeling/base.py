"""What every model family shares: its saved format, its pipeline and ``extract``."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel, initialization

from .encoding import encoding_of
from .pipeline import OpinionPipeline
from .records import Opinion
from .saved_format import FORMAT_VERSION, check_format_version
from .tokenization_characters import CharacterTokenizer
from .windows import Windows

REMOTE_TASK = "opinion-extraction"
BATCH_TOKENS = 2048


class PingxiConfig(PreTrainedConfig):
    """``window_size`` is the most tokens read at once. Longer reviews are windowed.

    ``answer_field`` is the part of a record that the model gives: opinions, sentiment or aspects.
    ``opinion_parts`` says which of target, expression and polarity its opinions have.
    ``tidies_text`` says whether it reads past HTML and stray spaces: see ``tidying``.
    """

    _auto_class = "AutoConfig"

    format_version: int = FORMAT_VERSION
    answer_field: str = "opinions"
    opinion_parts: list[str] | tuple[str, ...] = ()
    tidies_text: bool = False
    window_size: int = 128

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version)
        self.format_version = FORMAT_VERSION  # what it will be saved as
        super().__post_init__(**kwargs)
        # Set here, a plain model.save_pretrained writes it too.
        pipeline = {"impl": f"pipeline.{OpinionPipeline.__name__}", "pt": ["AutoModel"]}
        self.custom_pipelines = {REMOTE_TASK: pipeline}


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
                initialization.uniform_(parameter, -bound, bound)
        else:
            super()._init_weights(module)

    @torch.no_grad()
    def extract(self, texts: Sequence[str], tokenizer: Any) -> list[Any]:
        """Each text's opinions in reading order; or its sentiment, or its aspects."""
        if isinstance(texts, str):
            raise TypeError("extract takes a list of texts")
        return self.answer(texts, tokenizer)

    def answer(self, texts: Sequence[str], tokenizer: Any) -> list[Any]:
        """Families that judge a whole review replace this, and the others ``read``."""
        return self.read(self.windows(texts, tokenizer), tokenizer)

    def windows(self, texts: Sequence[str], tokenizer: Any) -> Windows:
        config = self.config
        return Windows(texts, encoding_of(tokenizer), config.window_size, config.tidies_text)

    def read(self, windows: Windows, tokenizer: Any) -> list[list[Opinion]]:
        """Each family's way from windows to opinions."""
        raise NotImplementedError
