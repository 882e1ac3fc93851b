"""Reproduce a table, measured beside published.

It trains what the table needs, tunes on validation and scores the test split. Finished work is
cached, so the same command resumes a run that was stopped. It also writes <output>/index.html, a
report of all the experiments in that folder.

examples:
  python -m experiments.run table2
  python -m experiments.run all profile=laptop data.cnndm=PATH data.nyt=PATH
  python -m experiments.run fiction data.fiction=PATH data.brown=PATH
  python -m experiments.run table2 data.own=news.csv data.text_column=body data.summary_column=gist
  python -m experiments.run table1 systems=my_outputs.jsonl
  python -m experiments.run mine.yaml       (your own table, which may run your code)
  python -m experiments.run table3 profile=paper checkpoint=FILE --dry-run

common settings (docs/reference/settings.md has them all):
  profile=quick|laptop|paper   the size: minutes or hours on a CPU, or the paper's (default: quick)
  data.cnndm=PATH      a copy of CNN/DailyMail (default: it is downloaded)
  data.own=PATH        your own corpus, in JSON Lines, CSV or parquet
  data.bundled=true    a few invented articles, which need no download
  rows=ID,...          only these rows, which may be any methods
  checkpoint=FILE      rank with this STAS model, and train none
  seeds=N              how many trainings a trained row averages (default: the profile's)
  output=DIR           where results go (default: runs)
  jobs=N               worker processes (default: one for each core or GPU)
  wandb.mode=offline|online|disabled   how to log to W&B (default: offline)
  config=FILE          any settings, in YAML or JSON
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.command import Parser, exit_status

if TYPE_CHECKING:
    from reports import Results

__all__ = ["run"]


def run(*words: str) -> "Results | dict[str, Results] | None":
    """Run tables, given the same words as on the command line, and print them as it does.

    Returns the results, by name if there are several, and None for --list or --dry-run. Bad input
    raises `stas_core.UserError`.
    """
    from reports import load

    folders = _run([str(word) for word in words])
    results = {folder.name: load(folder) for folder in folders}
    return results if len(results) > 1 else next(iter(results.values()), None)


def _main(argv: Sequence[str] | None = None) -> None:
    _run(argv)


def _run(argv: Sequence[str] | None) -> list[Path]:
    parser = Parser("run", __doc__, "NAME|FILE.yaml ... [--list] [--dry-run]")
    parser.add_argument("--list", action="store_true", help="list the experiments")
    parser.add_argument("--dry-run", action="store_true", help="list the stages and their cost")
    args = parser.split(argv)

    from experiments.config.request import Request
    from experiments.config.settings import Settings
    from experiments.config.tables import GROUPS, load_tables, table_names

    if args.list:
        for table in load_tables(table_names()):
            print(f"{table.name:<10}{table.title}")
        for name, members in GROUPS.items():
            print(f"{name:<10}{', '.join(members)}")
        return []
    if not args.operands:
        parser.error(f"name an experiment: {', '.join([*table_names(), *GROUPS])}")

    from experiments.runner.rows import tables_of
    from experiments.runner.tables import run_tables
    from experiments.tracking.session import tracking
    from reports.output import print_conclusions
    from reports.pages import verdicts_page

    request = Request.parse(Settings, args.settings)
    tables = tables_of(args.operands, request)
    with tracking([table.name for table in tables]) as session:
        done = run_tables(request, tables, dry_run=args.dry_run, published=session.record_table)
    if sum(bool(each.results["claims"]) for each in done) > 1:
        print(verdicts_page([each.results for each in done]).as_text())
    print_conclusions(done)
    return [each.folder for each in done]


if __name__ == "__main__":
    sys.exit(exit_status(_main))
