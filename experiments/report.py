"""Rebuild a report from stored results alone: the verdicts, then each table.

examples:
  python -m experiments.report runs
  python -m experiments.report results page=docs/results.md

settings:
  page=FILE   write Markdown there, with its figures redrawn, in place of printing
"""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from experiments._command import Parser, exit_status


@dataclass
class _ReportSettings:
    page: str | None = None


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("report", __doc__, "DIR")
    args = parser.split(argv)
    if len(args.operands) != 1:
        parser.error("give one folder: a run's output, or one experiment's inside it")

    from experiments._overrides import apply, parse_pairs
    from experiments._stored import read_results, readable
    from reports._pages import joint_page
    from reports._plots import write_plots
    from stas_core._console import notice
    from stas_core._files import user_path, write_text

    settings = apply(_ReportSettings, parse_pairs(_ReportSettings, args.settings))
    stored = read_results(user_path(args.operands[0]))
    target = user_path(settings.page or "page")
    links = [Path(os.path.relpath(folder, target.parent)).as_posix() for folder in stored]
    with readable(user_path(args.operands[0])):
        page = joint_page("Results", list(stored.values()), links)
    if settings.page is None:
        print(page.as_text())
        return
    for folder, results in stored.items():
        write_plots(results, folder)
    write_text(target, page.as_markdown())
    notice(f"Wrote {target}")


if __name__ == "__main__":
    sys.exit(exit_status(_main))
