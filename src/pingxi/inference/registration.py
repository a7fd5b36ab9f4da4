"""Tell Transformers' Auto classes and ``pipeline`` about every model family.

Importing Transformers takes seconds, so this waits until the program has imported it.
"""

import importlib
import pkgutil
import sys
from contextlib import suppress

from wrapt import register_post_import_hook

from pingxi import modeling

# Not the saved task's name, which Transformers would only run with trust_remote_code.
LOCAL_TASK = "pingxi"
_MODULES = [module.name for module in pkgutil.iter_modules(modeling.__path__, "pingxi.modeling.")]


def register_with_transformers() -> None:
    # One of our own modules may be what imports Transformers. Being half imported, it cannot be
    # registered at that moment, so the end of its import is a second chance.
    for name in ("transformers", *_MODULES):
        register_post_import_hook(_register_if_possible, name)


def _register_if_possible(_: object) -> None:
    if "transformers" in sys.modules:
        # Without torch, or with an older Transformers, the program's own import must still work.
        with suppress(ImportError):
            _register()


def _register() -> None:
    from transformers import AutoConfig, AutoModel, AutoTokenizer
    from transformers.pipelines import PIPELINE_REGISTRY

    from pingxi.modeling.base import PingxiModel
    from pingxi.modeling.pipeline import OpinionPipeline

    for name in _MODULES:
        if name.startswith("pingxi.modeling.modeling_"):
            importlib.import_module(name)
    for family in PingxiModel.__subclasses__():
        config = family.config_class
        AutoConfig.register(config.model_type, config, exist_ok=True)
        AutoModel.register(config, family, exist_ok=True)
        AutoTokenizer.register(config, family.tokenizer_class, exist_ok=True)
    if LOCAL_TASK not in PIPELINE_REGISTRY.supported_tasks:
        PIPELINE_REGISTRY.register_pipeline(LOCAL_TASK, OpinionPipeline, AutoModel, type="text")
