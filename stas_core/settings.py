"""Settings by their dotted keys, as both runs and reports know them."""

from collections.abc import Mapping
from typing import Any

# How the keys begin that say where things lie and go. Results describe the data and the model.
LOCATIONS = (
    *("output", "cache", "figures", "wandb.", "checkpoint", "jobs", "slurm."),
    *("data.cnndm", "data.nyt", "data.fiction", "data.brown", "data.own"),
    *("data.text_column", "data.summary_column", "data.id_column", "data.split_column"),
)
# And those that choose what is shown or where the work runs, and not what a row is.
INCIDENTAL = (
    *LOCATIONS,
    *("rows", "splits", "systems", "quoted", "examples", "data.bundled"),
    *("trainer.accelerator", "trainer.devices", "trainer.num_nodes", "trainer.launcher"),
    *("trainer.workers", "trainer.checkpoint_every", "scale.sizes"),
    *("trainer.checkpoint_minutes", "trainer.fit_micro_batch"),
)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
