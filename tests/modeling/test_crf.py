from itertools import pairwise, product

import pytest
import torch

from pingxi.modeling.crf import Chain

TAGS = ["O", "B-a", "I-a", "B-b", "I-b"]
LENGTHS = [4, 1, 3]


def enumerate_paths(emissions, transitions):
    """Every well-formed path with its score, the slow way."""
    scores = {}
    for path in product(range(len(TAGS)), repeat=len(emissions)):
        names = ["O", *(TAGS[tag] for tag in path)]
        if all(b[0] != "I" or a in (f"B{b[1:]}", b) for a, b in pairwise(names)):
            moves = sum(transitions[a, b] for a, b in pairwise([-1, *path, -1]))
            scores[path] = moves + sum(emissions[place, tag] for place, tag in enumerate(path))
    return list(scores), torch.stack(list(scores.values()))


@pytest.mark.parametrize("seed", range(5))
def test_a_padded_batch_agrees_with_enumeration(seed):
    torch.manual_seed(seed)
    emissions, transitions = 3 * torch.randn(3, 4, 5), torch.randn(6, 6)
    mask = (torch.arange(4) < torch.tensor(LENGTHS)[:, None]).long()
    chain = Chain(TAGS, transitions)
    best = chain.best_tags(emissions, mask)
    for row, length in enumerate(LENGTHS):
        paths, scores = enumerate_paths(emissions[row, :length], transitions)
        assert tuple(best[row, :length].tolist()) == paths[scores.argmax()]

        tags, chosen = torch.zeros_like(mask), seed % len(paths)
        tags[row, :length] = torch.tensor(paths[chosen])
        likelihood = chain.log_likelihood(emissions, tags, mask)[row]
        torch.testing.assert_close(likelihood, scores.log_softmax(0)[chosen])

        one_hot = torch.nn.functional.one_hot(torch.tensor(paths), len(TAGS))
        marginals = (one_hot * scores.softmax(0)[:, None, None]).sum(0)
        torch.testing.assert_close(chain.marginals(emissions[row : row + 1, :length])[0], marginals)


def test_an_inside_tag_never_opens_a_span():
    emissions = torch.tensor([[[0.0, 1, 50, 0, 0]] * 2])
    assert Chain(TAGS, torch.zeros(6, 6)).best_tags(emissions).tolist() == [[1, 2]]
