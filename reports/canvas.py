"""What the figures share: colours, markers, a caption, and their files."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal

from reports.stored import relabelled
from stas_core.console import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#000000", "#E69F00", "#009E73", "#0072B2", "#D55E00", "#999999", "#CC79A7", "#56B4E9")
DOTS_PER_INCH = 150
_MARKERS = "os^DvxP*"
_LINES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_STYLE = {
    "text.parse_math": False,  # a user's label may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "font.size": 9.5,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.4,
}


@dataclass(frozen=True)
class Plot:
    """A figure that can be drawn. `shows` names its curves, to tell when another repeats it."""

    name: str
    description: str
    draw: Callable[[], "Figure"]
    section: Literal["table", "sweep", "training"] = "table"
    shows: frozenset[str] = frozenset()


def new_figure(width: float, height: float, caption: str) -> "Figure":
    """The caption adds to the height."""
    from matplotlib.figure import Figure

    lines = textwrap.wrap(printable(caption), int(16.5 * width))
    figure = Figure(figsize=(width, height + 0.14 * len(lines)), layout="constrained")
    figure.supxlabel("\n".join(lines), fontsize=8, x=0.01, ha="left")
    return figure


def short_label(label: str, width: int = 60) -> str:
    """On one line, and short enough to leave room for the figure."""
    return relabelled(" ".join(printable(label).split()), width=width)


def file_name(*parts: str) -> str:
    """Of a figure. The parts may be a user's, and cannot lead out of the folder."""
    return "-".join(re.sub(r"[^a-z0-9_]+", "-", part.lower())[:40].strip("-") for part in parts)


def styles() -> Iterator[dict[str, Any]]:
    """For successive series, which differ in marker and dashes as well as in colour."""
    for colour, marker, line in zip(cycle(COLOURS), cycle(_MARKERS), cycle(_LINES)):
        yield {"color": colour, "marker": marker, "linestyle": line}


def legend_above(axes: "Axes", columns: int) -> None:
    """Of the lines that have a label, even one that opens with an underscore."""
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    labels = [str(line.get_label()) for line in lines]
    axes.figure.legend(lines, labels, loc="outside upper center", ncols=columns)


def rendered(plot: Plot, stamp: str = "") -> dict[str, bytes]:
    """By extension. Both hold the `stamp`, and neither a date."""
    from matplotlib import style

    metadata = {
        "png": {"Software": None, "Comment": stamp},
        "pdf": {"CreationDate": None, "Keywords": stamp},
    }
    files = {}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # of a label in another script
        figure = plot.draw()
        for extension, own in metadata.items():
            figure.savefig(file := io.BytesIO(), format=extension, dpi=DOTS_PER_INCH, metadata=own)
            figure.set_layout_engine("none")  # which halves the time for the next format
            files[extension] = file.getvalue()
    return files
