"""Commands, their configuration, and the pipeline that joins the other packages."""

import sys
from pathlib import Path

# `python -m` looks in the working folder first, where a user's own evaluation.py would hide ours.
_IS_COMMAND = sys.argv[:1] == ["-m"] and "experiments" in (w.split(".")[0] for w in sys.orig_argv)
if _IS_COMMAND and Path(sys.path[0]) == Path.cwd() != Path(__file__).resolve().parents[1]:
    del sys.path[0]
