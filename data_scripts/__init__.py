"""Readers that turn public corpora into records.

A module that lists ``CORPORA`` adds them to the names that the command line knows.
"""

import importlib
import pkgutil

from pingxi.data_scripts.corpus import Corpus
from pingxi.errors import PingxiError


def all_corpora() -> dict[str, Corpus]:
    modules = (
        importlib.import_module(f"{__name__}.{module.name}")
        for module in pkgutil.iter_modules(__path__)
    )
    return {corpus.name: corpus for module in modules for corpus in getattr(module, "CORPORA", ())}


def find_corpus(name: str) -> Corpus:
    corpora = all_corpora()
    if name not in corpora:
        raise PingxiError(f"{name} is neither a file nor a corpus ({', '.join(corpora)})")
    return corpora[name]
