"""``transformers.pipeline`` for every pingxi model."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from transformers import Pipeline
from transformers.dynamic_module_utils import custom_object_save

_CHUNK_REVIEWS = 512


class OpinionPipeline(Pipeline):
    """A review gives its opinions, sentiment or aspects.

    A review is a string or ``{"text": ...}``. Several give a list of answers, and a generator of
    them gives a generator. An ``opinion`` model also takes ``threshold``.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        if isinstance(inputs, str | Mapping):
            return self._answers([inputs], kwargs)[0]
        if isinstance(inputs, Iterator):
            return self._streamed(inputs, kwargs)
        return self._answers(inputs, kwargs)

    def _answers(self, reviews: Iterable[Any], options: dict[str, Any]) -> Any:
        texts = [review["text"] if isinstance(review, Mapping) else review for review in reviews]
        if not all(isinstance(text, str) for text in texts):
            raise TypeError('a review must be a string, or {"text": a string}')
        # The model windows and batches texts itself, so they go through as one item.
        return super().__call__({"texts": texts}, **options)

    def _streamed(self, reviews: Iterator[Any], options: dict[str, Any]) -> Iterator[Any]:
        size = 1  # so that the first answer needs only the first review
        while chunk := list(islice(reviews, size)):
            yield from self._answers(chunk, options)
            self.call_count, size = 0, min(4 * size, _CHUNK_REVIEWS)

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        # The inherited method would replace the config's task with whatever is registered locally.
        self.model.save_pretrained(save_directory, **kwargs)
        self.tokenizer.save_pretrained(save_directory)
        custom_object_save(self, save_directory)

    def _sanitize_parameters(
        self, threshold: float | None = None, **others: Any
    ) -> tuple[dict[str, Any], ...]:
        # Transformers passes on some of its own arguments, which are not the model's concern.
        if unknown := set(others) - {"dtype", "torch_dtype", "batch_size", "num_workers"}:
            raise TypeError(f"this pipeline takes no {min(unknown)}")
        if threshold is not None and not hasattr(self.model.config, "threshold"):
            raise TypeError("only an opinion model has a threshold")
        return {}, {} if threshold is None else {"threshold": threshold}, {}

    def preprocess(self, input_: Any, **kwargs: Any) -> Any:
        return input_

    def _forward(self, input_tensors: Any, **kwargs: Any) -> Any:
        return self.model.extract(input_tensors["texts"], self.tokenizer, **kwargs)

    def postprocess(self, model_outputs: Any, **kwargs: Any) -> Any:
        return model_outputs
