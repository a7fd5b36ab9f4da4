"""Transformers' Trainer, scoring dev the way ``pingxi evaluate`` does."""

import math
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from transformers import Trainer, TrainerCallback, TrainingArguments

from pingxi.labelled import Labelled
from pingxi.training.batches import Batches

if TYPE_CHECKING:
    from pingxi.training.neural import NeuralRecipe

_SECONDS_BETWEEN_CHECKPOINTS = 180


class OneGpuArguments(TrainingArguments):
    """A process uses one GPU, and torchrun starts one for each.

    Trainer would otherwise use ``nn.DataParallel``, and ask for several whole batches a step.
    """

    @property
    def n_gpu(self) -> int:
        return min(int(super().n_gpu), 1)


class RecipeTrainer(Trainer):
    def __init__(
        self,
        recipe: "NeuralRecipe[Any]",
        batches: Batches,
        dev: Labelled,
        folder: Path,
        max_steps: int,
    ) -> None:
        self.recipe, self.dev = recipe, dev
        # Under torchrun, the processes share an epoch's batches.
        per_epoch = math.ceil(len(batches) / int(os.environ.get("WORLD_SIZE", 1)))
        settings = recipe.settings
        steps = max_steps or max(math.ceil(per_epoch * settings.epochs), settings.min_steps)
        optimizer = recipe.optimizer()
        interval = math.ceil(steps / settings.evaluations) if recipe.can_choose_by(dev) else steps
        arguments = OneGpuArguments(
            output_dir=str(folder),
            max_steps=steps,
            per_device_train_batch_size=1,
            warmup_steps=math.ceil(min(0.1 * steps, 300)),
            eval_strategy="steps",
            eval_steps=interval,
            save_steps=interval,
            logging_steps=max(1, interval // 4),
            save_total_limit=2,
            load_best_model_at_end=True,
            metric_for_best_model="f1",
            use_cpu=not torch.accelerator.is_available(),
            bf16=_bf16_is_fast(),
            seed=settings.seed,
            remove_unused_columns=False,
            dataloader_pin_memory=False,
            disable_tqdm=False,
            report_to="none",
            ddp_find_unused_parameters=True,  # such as an encoder's pooler
        )
        super().__init__(
            model=recipe.model,
            args=arguments,
            data_collator=lambda items: recipe.collate(items[0]),
            train_dataset=batches,
            eval_dataset=dev.records,
            processing_class=recipe.tokenizer,
            optimizers=(optimizer, recipe.schedule(optimizer, per_epoch)),
            callbacks=[_Checkpointing()],
        )

    def training_step(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        loss = super().training_step(model, self.recipe.perturb(inputs), *args, **kwargs)
        if rehearsal := self.recipe.rehearsal_batch():
            loss = loss + super().training_step(model, rehearsal, *args, **kwargs)
        return loss

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        self.recipe.model.eval()
        with self.accelerator.autocast():
            metrics = {"eval_f1": self.recipe.dev_score(self.dev)}
        self.log(dict(metrics))
        self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics


class _Checkpointing(TrainerCallback):
    """Save every few minutes between evaluations, and let the last step compete for best."""

    def __init__(self) -> None:
        self.saved_at = time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.global_step >= state.max_steps:
            control.should_evaluate = control.should_save = True
        # Clocks differ between processes, which must all save at the same step.
        elif args.world_size == 1:
            control.should_save |= time.monotonic() - self.saved_at > _SECONDS_BETWEEN_CHECKPOINTS

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.saved_at = time.monotonic()


def _bf16_is_fast() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return not torch.accelerator.is_available() and bool(torch.cpu._is_avx512_bf16_supported())
