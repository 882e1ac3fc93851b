"""A saved view of a project's runs, through W&B's workspace library."""

from typing import Any

from evaluation.scoring import METRICS
from reports.stored import Record
from reports.wandb import client
from reports.wandb.runs import STEP, TRIAL
from stas_core import RunError, UserError

_MOST_RUNS = 100
_NAMES = dict(zip(METRICS, ("ROUGE-1", "ROUGE-2", "ROUGE-L"), strict=True))
_CURVES = {
    "train/loss": "Loss",
    "train/msp": "Masked sentence prediction",
    "train/shuffling": "Sentence shuffling",
    "validation/rouge1": "Validation ROUGE-1 during training",
}
_CAUTION = (
    "Runs tagged `small-model`, `stand-in-encoder` or `bundled-sample` are not the paper's "
    "systems, and a subset is not its data. Each run's notes say what it rests on. "
    "Keys under `published/` are quoted from the papers, and keys under `measured/` are ours."
)


def outline(only: Record, timeout: int) -> str:
    """The view's sections and panels. Nothing is sent."""
    client.load(timeout)
    view, lines = workspace("entity", "project", only), []
    for section in view.sections:
        titles = (getattr(p, "title", None) or _title(p) for p in section.panels)
        lines += [section.name, *(f"  {title}" for title in titles)]
    return "\n".join([f"{view.name}: runs with {view.runset_settings.filters}", *lines])


def save(entity: str | None, project: str, only: Record, timeout: int) -> str:
    """Returns the new view's address."""
    wandb = client.load(timeout)
    try:
        client.connect(timeout)
        entity = entity or wandb.Api().default_entity
        if not entity:
            raise UserError("your W&B account has no default entity. Give wandb.entity=NAME.")
        return workspace(entity, project, only).save().url
    except UserError:
        raise
    except client.NoKeyError as error:
        raise UserError(f"cannot use W&B: {error}. Run `wandb login`, or add --dry-run.") from None
    except Exception as error:
        cause = client.cause_of(error)
        raise RunError(
            f"W&B did not save the dashboard: {cause}. Check the network, the key and "
            f"wandb.entity, and that the project '{project}' exists: its first synced run makes it."
        ) from None


def workspace(entity: str, project: str, only: Record) -> Any:
    """`only` gives the values that a shown run's configuration has.

    The library reads a dot in a key as nesting, so the view uses only keys that have none.
    """
    import wandb_workspaces.workspaces as ws
    from wandb_workspaces.expr import And

    # Across experiments, a training that several share is shown once.
    wanted = only if "experiment" in only else {**only, "copy": False}
    filters = And(
        *(  # a table of two corpora has one `dataset`, and the tags of both
            ws.Tags().isin([value]) if key == "dataset" else ws.Config(key) == value
            for key, value in wanted.items()
        )
    )
    return ws.Workspace(
        entity=entity,
        project=project,
        name=" ".join(["stas-suite", *only.values()]),
        sections=[ws.Section(name, panels, is_open=True) for name, panels in _panels().items()],
        settings=ws.WorkspaceSettings(max_runs=_MOST_RUNS),
        runset_settings=ws.RunsetSettings(filters=filters),
    )


def _panels() -> dict[str, list[Any]]:
    import wandb_workspaces.reports.v2 as wr

    def published_against_measured(split: str, metric: str) -> Any:
        x, y = (wr.SummaryMetric(f"{by}/{split}/{metric}") for by in ("published", "measured"))
        return wr.ScatterPlot(f"{_NAMES[metric]} on {split}: published (x), measured (y)", x, y)

    return {
        "Results and verdicts": [
            wr.MarkdownPanel(_CAUTION),
            wr.WeavePanelSummaryTable(table_name="verdicts"),
            wr.WeavePanelSummaryTable(table_name="results"),
            wr.MediaBrowser("Positions of the picked sentences", media_keys=["figures/positions"]),
        ],
        "Training": [
            wr.LinePlot(title, STEP, [key], max_runs_to_show=_MOST_RUNS)
            for key, title in _CURVES.items()
        ],
        "γ against ROUGE": [
            wr.CustomChart(
                query={"summaryTable": {"tableKey": "trials"}},
                chart_name="wandb/scatter/v0",
                chart_fields={"x": "gamma1", "y": "rouge1"},
                chart_strings={"title": "Every trial: γ1 (x), validation ROUGE-1 (y)"},
            ),
            wr.ScatterPlot(
                "Each row: its γ1 (x), validation ROUGE-1 (y)",
                wr.Config("gamma1"),
                wr.SummaryMetric("measured/validation/rouge1"),
            ),
            *(
                wr.LinePlot(f"Validation {_NAMES[m]} by trial", TRIAL, [f"trial/{m}"])
                for m in ("rouge1", "rouge2")
            ),
        ],
        "Published against measured": [
            *(published_against_measured("test", metric) for metric in METRICS),
            published_against_measured("validation", "rouge1"),
            wr.BarPlot(
                "ROUGE-1 on test",
                ["measured/test/rouge1", "published/test/rouge1"],
                max_runs_to_show=_MOST_RUNS,
            ),
        ],
    }


def _title(panel: Any) -> str:
    if hasattr(panel, "table_name"):
        return f"The {panel.table_name} table"
    return panel.chart_strings["title"] if hasattr(panel, "chart_strings") else "What the tags mean"
