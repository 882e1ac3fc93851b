"""Reproduce a table, measured beside published.

examples:
  python -m experiments.run table2
  python -m experiments.run all profile=laptop data.cnndm=PATH data.nyt=PATH
  python -m experiments.run fiction data.fiction=PATH data.brown=PATH
  python -m experiments.run beyond profile=laptop data.cnndm=PATH data.fiction=PATH
  python -m experiments.run table2 data.own=news.csv data.text_column=body data.summary_column=gist
  python -m experiments.run table1 systems=my_outputs.jsonl
  python -m experiments.run table3 profile=paper checkpoint=FILE --dry-run

common settings (docs/settings.md has them all):
  profile=quick|laptop|paper   data.cnndm=PATH   checkpoint=FILE   seed=1   output=runs
  text=builtin|stanza   rouge=exact|rouge-score|perl   wandb.mode=offline|online|disabled
  rows=ID,...   splits=validation,test   rank.*   trainer.*   data.own=PATH   config=FILE

It ends by writing <output>/index.html, a report of all the experiments there.
"""

import sys
from collections.abc import Sequence

from experiments._command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("run", __doc__, "NAME ... [--list] [--dry-run]")
    parser.add_argument("--list", action="store_true", help="list the experiments")
    parser.add_argument("--dry-run", action="store_true", help="list the stages and their cost")
    args = parser.split(argv)

    from experiments._tables import GROUPS, load_tables, only_rows, table_names

    if args.list:
        for table in load_tables(table_names()):
            print(f"{table.name:<10}{table.title}")
        for name, members in GROUPS.items():
            print(f"{name:<10}{', '.join(members)}")
        return
    if not args.operands:
        parser.error(f"name an experiment: {', '.join([*table_names(), *GROUPS])}")

    from experiments._config.request import Request
    from experiments._config.settings import Settings
    from experiments._news_run import run_news
    from experiments._tracking.session import tracking
    from experiments._user_rows import with_user_rows
    from reports.pages import verdicts_page

    request = Request.parse(Settings, args.settings)
    settings = request.settings()
    tables = with_user_rows(load_tables(args.operands), settings.systems, settings.dataset)
    tables = only_rows(tables, settings.rows)
    news = [table for table in tables if table.kind not in ("fiction", "beyond")]
    fiction, beyond = ([t for t in tables if t.kind == kind] for kind in ("fiction", "beyond"))
    with tracking([table.name for table in [*news, *fiction, *beyond]]):
        results = run_news(request, news, args.dry_run) if news else []
        for table in fiction:
            from experiments._fiction.run import run_fiction

            results += run_fiction(request, table, args.dry_run)
        for table in beyond:
            from experiments._beyond.run import run_beyond

            results += run_beyond(request, table, args.dry_run)
    if sum(bool(each["claims"]) for each in results) > 1:
        print(verdicts_page(results).as_text())


if __name__ == "__main__":
    sys.exit(exit_status(_main))
