import math

import pytest
import torch
from accelerate import Accelerator
from datasets import Dataset
from support import invented_records
from transformers import Trainer, TrainingArguments

import pingxi
from pingxi.evaluation.scoring import evaluate, headline
from pingxi.labelled import load_labelled
from pingxi.training.api import prepare
from pingxi.training.neural import NeuralRecipe
from pingxi.training.recipes import find_recipe, recipe_names
from pingxi.training.trainer import OneGpuArguments

NEURAL = [name for name in recipe_names() if issubclass(find_recipe(name), NeuralRecipe)]
TRAIN, DEV = (Dataset.from_list(invented_records(n, seed)) for n, seed in ((96, 0), (21, 1)))


@pytest.fixture(params=NEURAL)
def parts(request, tiny_bert):
    base = tiny_bert if find_recipe(request.param).default_base else None
    settings = {"hidden_width": 24} if request.param == "biregu" else {}
    return prepare(TRAIN, recipe=request.param, base=base, **settings)


def test_a_stock_trainer_trains_evaluates_and_predicts(parts, tmp_path):
    arguments = TrainingArguments(
        tmp_path / "run", max_steps=60, learning_rate=5e-3, save_strategy="no", use_cpu=True
    )
    trainer = Trainer(
        parts.model,
        arguments,
        data_collator=parts.collate,
        train_dataset=parts.preprocess(TRAIN),
        eval_dataset=parts.preprocess(DEV),
        processing_class=parts.tokenizer,
        compute_metrics=parts.compute_metrics,
    )
    trainer.train()
    f1 = trainer.evaluate()["eval_f1"]
    predicted = trainer.predict(parts.preprocess(DEV))
    assert predicted.metrics["test_f1"] == f1 > 30

    parts.save(tmp_path / "model")
    result = evaluate(pingxi.load(tmp_path / "model"), load_labelled(DEV, field=parts.field))
    if "start_labels" not in parts.example_features:  # which scores one target a window
        assert headline(result, parts.levels)[1] == pytest.approx(f1)


def test_a_plain_loop_lowers_the_loss(parts):
    loader = torch.utils.data.DataLoader(parts.preprocess(DEV), 21, collate_fn=parts.collate)
    accelerator = Accelerator(cpu=True)
    optimizer = torch.optim.AdamW(parts.model.parameters(), 3e-3)
    model, optimizer, loader = accelerator.prepare(parts.model, optimizer, loader)
    losses = []
    for batch in [*loader] * 10:
        loss = model(**batch).loss
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    assert losses[-1] < losses[0]


def test_a_batch_can_be_split_by_rows_as_data_parallel_splits_it():
    parts = prepare(TRAIN)
    batch = parts.collate(list(parts.preprocess(DEV))[:20])
    halves = [{name: own.chunk(2)[half] for name, own in batch.items()} for half in (0, 1)]
    whole, *split = (parts.model.eval()(**own) for own in (batch, *halves))
    assert math.isclose(whole.loss.item(), sum(own.loss.item() for own in split) / 2, rel_tol=1e-3)
    assert torch.allclose(whole.opinions, torch.cat([own.opinions for own in split]), atol=1e-3)


def test_the_command_uses_one_gpu_a_process(monkeypatch, tmp_path):
    monkeypatch.setattr(TrainingArguments, "n_gpu", 4)
    assert OneGpuArguments(tmp_path, per_device_train_batch_size=1).train_batch_size == 1
