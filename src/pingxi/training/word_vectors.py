"""Word vectors: trained with word2vec, or read from a file or a spaCy model."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch

from pingxi.modeling.encoding import SPECIAL_TOKENS
from pingxi.modeling.tokenization_vocabulary import WordEncoding, folded
from pingxi.training.vector_files import Vectors, needs_gensim

_STANDARD_DEVIATION = 0.5


def vocabulary(words: Iterable[str], also: Iterable[str] = ()) -> WordEncoding:
    """A word seen once stays unknown unless it is in ``also``, so that unknown ones are learned."""
    counts = Counter(map(folded, words))
    common = sorted(word for word, count in counts.items() if count > 1)
    return WordEncoding(list(dict.fromkeys([*SPECIAL_TOKENS, *common, *also])))


def pretrain(
    table: torch.nn.Embedding, rows: Sequence[list[int]], seed: int, *, skip_gram: bool = False
) -> None:
    """Overwrite the vectors of the ids that occur in ``rows``. Call it after ``post_init``."""
    with needs_gensim("this recipe trains word vectors, and so"):
        from gensim.models import Word2Vec

    # One worker, since threads would make the vectors differ from run to run.
    vectors = Word2Vec(
        [[str(index) for index in row] for row in rows],
        vector_size=table.embedding_dim,
        sg=int(skip_gram),
        min_count=1,
        epochs=10,
        workers=1,
        seed=seed,
    ).wv
    _overwrite(table, [int(key) for key in vectors.index_to_key], torch.from_numpy(vectors.vectors))


def copy_vectors(table: torch.nn.Embedding, encoding: WordEncoding, vectors: Vectors) -> None:
    """Overwrite the vectors of the words that ``vectors`` has. Call it after ``post_init``."""
    ids = [index for index, word in enumerate(encoding.tokens) if word in vectors]
    _overwrite(table, ids, torch.stack([torch.tensor(vectors[encoding.tokens[i]]) for i in ids]))


def _overwrite(table: torch.nn.Embedding, ids: list[int], vectors: torch.Tensor) -> None:
    directions = torch.nn.functional.normalize(vectors - vectors.mean(0), dim=1)
    table.weight.data[ids] = directions * _STANDARD_DEVIATION * table.embedding_dim**0.5
