"""One module per way of training a model, found by name: ``char-crf`` is ``char_crf.py``.

Each module ends with ``RECIPE = <its Recipe class>``.
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

from pingxi.errors import PingxiError

if TYPE_CHECKING:
    from pingxi.training.recipe import Recipe


def recipe_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def find_recipe(name: str) -> "type[Recipe[Any]]":
    if name not in recipe_names():
        raise PingxiError(f"there is no recipe {name}; choose from {', '.join(recipe_names())}")
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    recipe: type[Recipe[Any]] = module.RECIPE
    return recipe
