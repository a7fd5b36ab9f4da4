import pytest
import torch

import pingxi
from pingxi.inference.torch_backend import load_model
from pingxi.training import adapting


def test_blending_moves_known_classes_back_and_leaves_new_ones():
    base, model = (load_model(pingxi.BUNDLED_MODEL)[0] for _ in range(2))
    points = base.config.points
    adapting.set_categories(model, ["bait", *base.config.categories])
    adapting.set_points(model, points | {"negative": ["鱼线/切线", *points["negative"]]})
    with torch.no_grad():
        for weight in model.parameters():
            weight.fill_(1)
    adapting.blend(model, base, 0.6)

    def expected(earlier):
        return pytest.approx((0.4 + 0.6 * earlier).tolist(), abs=1e-5)

    known = [model.namer.classes.index(point) for point in base.namer.classes]
    assert model.namer.own.bias[known].tolist() == expected(base.namer.own.bias)
    assert model.namer.hidden.bias.tolist() == expected(base.namer.hidden.bias)
    assert model.pairs.category.bias[1:].tolist() == expected(base.pairs.category.bias)
    assert model.pairs.category.bias[0] == 1
    assert model.namer.own.bias[model.namer.classes.index(("negative", "鱼线/切线"))] == 1
