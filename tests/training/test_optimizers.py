import copy

import torch
from torch import nn

from pingxi.training.optimizers import MuonWithAdamW


def test_muon_takes_torchs_step_without_bfloat16():
    torch.manual_seed(0)
    ours = nn.Linear(64, 96)
    theirs, start = copy.deepcopy(ours), ours.weight.detach().clone()
    ours.weight.grad = torch.randn_like(start)
    theirs.weight.grad = ours.weight.grad.clone()

    with torch.profiler.profile(record_shapes=True) as profile:
        MuonWithAdamW(ours, 0.01, 0.07).step()
    torch.optim.Muon([theirs.weight], 0.01, 0.07, adjust_lr_fn="match_rms_adamw").step()

    products = [event for event in profile.events() if event.name == "aten::mm"]
    assert {kind for event in products for kind in event.input_dtypes} == {"float"}
    assert (ours.weight - theirs.weight).norm() < 0.05 * (theirs.weight - start).norm()
