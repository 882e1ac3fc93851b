"""Seeding the global generators for our own work, and leaving the caller's as they were."""

import os
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, wraps
from typing import Any

import numpy as np
import torch

from stas_core.console import notice


def derived_seed(*key: int) -> int:
    return int(np.random.default_rng(key).integers(2**32))


def seed_all(seed: int) -> None:
    torch.manual_seed(seed)
    np.random.seed(seed % 2**32)
    random.seed(seed)


def saved_generators() -> ExitStack:
    """Closing it puts Python's, NumPy's and torch's generators back where they are now."""
    stack = ExitStack()
    stack.callback(random.setstate, random.getstate())
    stack.callback(np.random.set_state, np.random.get_state())
    stack.callback(torch.set_rng_state, torch.get_rng_state())
    if torch.cuda.is_initialized():
        stack.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
    else:  # asking for its state would start CUDA, after which a process cannot fork
        stack.callback(torch.cuda.manual_seed_all, torch.initial_seed())
    return stack


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with saved_generators():
        seed_all(seed)
        yield


def keeping_generators(initialise: Callable[..., None]) -> Callable[..., None]:
    """Only the outermost override restores them, so a subclass draws on from its parent's seed."""

    @wraps(initialise)
    def kept(self: Any, *arguments: Any, **options: Any) -> None:
        with saved_generators() if type(self).initialise is kept else ExitStack():
            initialise(self, *arguments, **options)

    kept.keeps_generators = True  # type: ignore[attr-defined]
    return kept


def mention_global_seed(own: int) -> None:
    if (asked := os.environ.get("PL_GLOBAL_SEED", str(own))) != str(own):
        _mention_once(asked)


@cache
def _mention_once(asked: str) -> None:
    notice(
        f"The training follows the module's own seed, and not seed_everything({asked}). To use "
        f"that one, give the module seed={asked}."
    )
