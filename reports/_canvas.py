"""What the figures share: colours, a caption, and their files."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from stas_core._console import printable
from stas_core._files import atomic_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#000000", "#E69F00", "#009E73", "#0072B2", "#D55E00", "#999999", "#CC79A7", "#56B4E9")
_UNDATED = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
FORMATS = tuple(_UNDATED)


def new_figure(width: float, height: float, caption: str) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    lines = textwrap.fill(printable(caption), int(15 * width))
    figure.supxlabel(lines, fontsize=8, x=0.01, ha="left", parse_math=False)
    return figure


def save(figure: "Figure", folder: Path, name: str) -> None:
    for extension, metadata in _UNDATED.items():
        with atomic_file(folder / f"{name}.{extension}") as file:
            figure.savefig(file, format=extension, dpi=130, metadata=metadata)
        figure.set_layout_engine("none")  # which halves the time for the next format
