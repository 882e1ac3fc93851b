"""The code and the machine that a result came from."""

import json
import os
import platform
import subprocess
import tomllib
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distributions, version
from pathlib import Path
from typing import Any

_NAME = "stas-suite"
_PACKAGES = (_NAME, "torch", "pytorch-lightning", "transformers", "optuna", "numpy")
_ROOT = Path(__file__).resolve().parents[2]


def environment() -> dict[str, Any]:
    packages = {name: _version(name) for name in _PACKAGES}
    return {
        "commit": commit(),
        "versions": {"python": platform.python_version(), **packages},
        "machine": {"platform": platform.platform(), "cores": os.cpu_count()},
    }


def commit(root: Path = _ROOT) -> str | None:
    """It ends in -dirty if a checkout's tracked file was edited. None for a plain wheel."""
    return _installed_from(root) or _checked_out(root)


def _installed_from(root: Path) -> str | None:
    """pip records the commit of a git URL beside the packages (PEP 610)."""
    for distribution in distributions(name=_NAME, path=[str(root)]):
        with suppress(ValueError, LookupError, TypeError):
            origin = json.loads(distribution.read_text("direct_url.json") or "")
            return origin["vcs_info"]["commit_id"]
    return None


def _checked_out(root: Path) -> str | None:
    """Not that of a project which the packages were installed or copied into."""
    # Inside a git hook, these point at the hook's repository.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    git = ["git", "--git-dir=.git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with suppress(OSError, ValueError, LookupError, TypeError, subprocess.CalledProcessError):
        if tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]["name"] == _NAME:
            return subprocess.check_output(
                git, cwd=root, env=environment, text=True, stderr=subprocess.DEVNULL
            ).strip()
    return None


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
