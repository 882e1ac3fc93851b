"""Save a W&B dashboard of the logged runs, and print its address.

It overlays the variants' curves, and plots γ against ROUGE and published against measured.
With a NAME it shows one experiment. It needs `wandb login`, and a project that has runs.

examples:
  python -m experiments.dashboard
  python -m experiments.dashboard table2 profile=laptop wandb.entity=TEAM
  python -m experiments.dashboard --dry-run

settings (docs/guides/wandb.md explains them):
  profile, dataset   show only such runs
  wandb.project, wandb.entity, wandb.timeout
"""

import sys
from collections.abc import Sequence

from experiments.command import Parser, exit_status

_FILTERS = ("profile", "dataset")
_SETTINGS = (*_FILTERS, "wandb.project", "wandb.entity", "wandb.timeout")


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("dashboard", __doc__, "[NAME] [--dry-run]")
    parser.add_argument("--dry-run", action="store_true", help="list the panels and send nothing")
    args = parser.split(argv)

    from experiments.config.request import Request
    from experiments.config.settings import Settings
    from experiments.config.tables import table_names
    from experiments.config.values import suggestion
    from reports.wandb.dashboard import outline, save

    request = Request.parse(Settings, args.settings)
    for key in request.typed.keys() - set(_SETTINGS):
        parser.error(f"{key} does not apply to a dashboard. Give only {', '.join(_SETTINGS)}")
    if len(args.operands) > 1:
        parser.error("name one experiment, or none for them all")
    only, names = {}, [*table_names(), "train", "sweep"]
    for name in set(args.operands) - {"all"}:
        if name not in names:
            hint = suggestion(name, names) or f" Choose among {', '.join(names)}."
            parser.error(f"there is no experiment '{name}'.{hint}".removesuffix("."))
        only["experiment"] = name
    only |= {key: request.typed[key] for key in _FILTERS if key in request.typed}
    wandb = request.settings.wandb
    if args.dry_run:
        print(outline(only, wandb.timeout))
    else:
        print(save(wandb.entity, wandb.project, only, wandb.timeout))


if __name__ == "__main__":
    sys.exit(exit_status(_main))
