"""What every command shares: its arguments, and how it ends."""

import argparse
import errno
import io
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

_SETTING = re.compile(r"[A-Za-z_][\w.-]*=")
_WHERE_DOCS_ARE = "docs/ is in the repository and the source archive, not in an installed package."
_RESUME = "Finished stages are kept: run the same command to go on."


class Parser(argparse.ArgumentParser):
    """Takes operands, such as files, and `key=value` settings in any order."""

    def __init__(self, command: str, description: str | None, operands: str = "") -> None:
        usage = " ".join(filter(None, ["%(prog)s", operands, "[key=value ...]"]))
        super().__init__(
            prog=f"python -m experiments.{command}",
            usage=usage,
            description=description,
            epilog=_WHERE_DOCS_ARE if "docs/" in (description or "") else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        self._takes_operands = bool(operands)
        self.add_argument("words", nargs="*", help=argparse.SUPPRESS)

    def split(self, argv: Sequence[str] | None) -> argparse.Namespace:
        """Parse `argv`, sorting its bare words into `.operands` and `.settings`."""
        args = self.parse_intermixed_args(argv)
        args.settings = [w for w in args.words if _SETTING.match(w) and not os.path.isfile(w)]  # noqa: PTH113
        args.operands = [w for w in args.words if w not in args.settings]
        if args.operands and not self._takes_operands:
            self.error(f"'{args.operands[0]}' is not a key=value setting")
        return args

    def error(self, message: str) -> NoReturn:
        from stas_core import UserError

        raise UserError(f"{message}. See {self.prog} --help")


def exit_status(main: Callable[[], object]) -> int:
    """Run a command: 0 done, 1 could not finish, 2 a user's mistake, 130 interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # for a character that its encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _reporting_errors(main)
    except KeyboardInterrupt:
        print(f"\nInterrupted. {_RESUME}", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(Path(os.devnull), os.O_WRONLY), sys.stdout.fileno())
        return 1


def _reporting_errors(main: Callable[[], object]) -> int:
    from stas_core import RunError, UserError
    from stas_core.console import notice

    try:
        main()
        sys.stdout.flush()
    except (UserError, RunError) as error:
        notice(f"error: {error}")
        return 2 if isinstance(error, UserError) else 1
    except OSError as error:
        place = error.filename or "a file"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            notice(f"error: no room on the disk for {place}. Free some space. {_RESUME}")
            return 1
        if error.errno in (errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.EISDIR):
            notice(
                f"error: cannot use {place}: {error.strerror}. Fix that path or give another one."
            )
            return 2
        raise
    return 0
