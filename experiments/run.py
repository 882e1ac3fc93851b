"""Reproduce a table, measured beside published.

examples:
  python -m experiments.run table2
  python -m experiments.run table2 table3 profile=laptop data.cnndm=PATH
  python -m experiments.run table3 profile=paper checkpoint=FILE --dry-run

common settings (docs/settings.md has them all):
  profile=quick|laptop|paper   data.cnndm=PATH   checkpoint=FILE   seed=1   output=runs
  text=builtin|stanza   rouge=exact|rouge-score|perl   wandb.mode=offline|online|disabled
  rows=ID,...   splits=validation,test   rank.*   trainer.*
"""

import sys
from collections.abc import Sequence

from experiments._command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("run", __doc__, "NAME ... [--list] [--dry-run]")
    parser.add_argument("--list", action="store_true", help="list the experiments")
    parser.add_argument("--dry-run", action="store_true", help="list the stages and their cost")
    args = parser.split(argv)

    from experiments._tables import load_tables, table_names

    if args.list:
        for table in load_tables(table_names()):
            print(f"{table.name:<10}{table.title}")
        return
    if not args.operands:
        parser.error(f"name an experiment: {', '.join(table_names())}")

    from experiments._pipeline import Pipeline
    from experiments._plan import Plan
    from experiments._publish import publish
    from experiments._request import Request
    from experiments._settings import Settings

    request = Request.parse(Settings, args.settings)
    tables = load_tables(args.operands, request.settings().rows)
    rows = [row for table in tables for row in table.rows]
    pipeline = Pipeline(request, rows)
    if Plan.of_rows(pipeline, rows).announce(args.dry_run):
        for table in tables:
            publish(pipeline, table)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
