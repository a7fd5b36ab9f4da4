"""``transformers.pipeline`` for every pingxi model."""

from collections.abc import Iterable
from typing import Any

from transformers import Pipeline
from transformers.dynamic_module_utils import custom_object_save


class OpinionPipeline(Pipeline):
    """A text gives its opinions, sentiment or aspects; several texts give a list of those."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False

    def __call__(self, inputs: str | Iterable[str], **kwargs: Any) -> Any:
        # The model windows and batches texts itself, so they go through as one item.
        texts = [inputs] if isinstance(inputs, str) else list(inputs)
        results = super().__call__({"texts": texts}, **kwargs)
        return results[0] if isinstance(inputs, str) else results

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        # The inherited method would replace the config's task with whatever is registered locally.
        self.model.save_pretrained(save_directory, **kwargs)
        self.tokenizer.save_pretrained(save_directory)
        custom_object_save(self, save_directory)

    def _sanitize_parameters(self, **kwargs: Any) -> tuple[dict[str, Any], ...]:
        return {}, {}, {}

    def preprocess(self, input_: Any, **kwargs: Any) -> Any:
        return input_

    def _forward(self, input_tensors: Any, **kwargs: Any) -> Any:
        return self.model.extract(input_tensors["texts"], self.tokenizer)

    def postprocess(self, model_outputs: Any, **kwargs: Any) -> Any:
        return model_outputs
