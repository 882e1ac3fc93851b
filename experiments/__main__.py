"""`python -m experiments` lists the commands."""

import sys
from importlib import import_module

COMMANDS = (
    *("run", "summarize", "score", "report", "train", "sweep"),
    *("dashboard", "scrape", "check", "benchmark", "calibrate"),
)


def _main(argv: list[str]) -> int:
    if argv and argv[0] not in ("-h", "--help"):
        name = argv[0] if argv[0] in COMMANDS else "COMMAND"
        print(f"error: a command follows a dot: python -m experiments.{name}", file=sys.stderr)
        return 2
    print("usage: python -m experiments.COMMAND [--help] [key=value ...]\n\ncommands:")
    for name in COMMANDS:
        description = import_module(f"experiments.{name}").__doc__ or ""
        print(f"  {name:<11}{description.partition(chr(10))[0].split('. ')[0].removesuffix('.')}")
    return 0


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
