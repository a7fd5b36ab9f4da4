"""Pretrain an embedding table with word2vec."""

from collections.abc import Sequence

import torch
from gensim.models import Word2Vec

_STANDARD_DEVIATION = 0.5


def pretrain_cbow(table: torch.nn.Embedding, rows: Sequence[list[int]], seed: int) -> None:
    """Overwrite the vectors of the ids that occur in ``rows``. Call it after ``post_init``."""
    # One worker, since threads would make the vectors differ from run to run.
    vectors = Word2Vec(
        [[str(index) for index in row] for row in rows],
        vector_size=table.embedding_dim,
        sg=0,
        min_count=1,
        epochs=10,
        workers=1,
        seed=seed,
    ).wv
    learned = torch.from_numpy(vectors.vectors)
    learned = torch.nn.functional.normalize(learned - learned.mean(0), dim=1)
    scale = _STANDARD_DEVIATION * table.embedding_dim**0.5
    table.weight.data[[int(key) for key in vectors.index_to_key]] = learned * scale
