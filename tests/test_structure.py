"""The rules on who imports whom."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "stas_core": set(),
    "datamodules": set(),
    "evaluation": set(),
    "summarizers": {"evaluation"},
    "lightning_modules": {"datamodules", "summarizers", "evaluation"},
    "sweeps": {"summarizers", "evaluation"},
    "reports": {"evaluation"},
}
MAY_IMPORT["experiments"] = set(MAY_IMPORT)
NETWORKS = {"torch", "pytorch_lightning", "transformers"}
COMMANDS = sorted(path.stem for path in (ROOT / "experiments").glob("[!_]*.py"))


def imports_of(package):
    found = set()
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, (
                    f"{path} has a relative import, which would escape this test"
                )
                found.add(node.module.partition(".")[0])
    return found


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_what_it_may(package):
    assert imports_of(package) & set(MAY_IMPORT) <= MAY_IMPORT[package] | {package, "stas_core"}


@pytest.mark.parametrize("package", ["stas_core", "evaluation", "summarizers", "sweeps"])
def test_these_never_name_torch(package):
    assert not imports_of(package) & NETWORKS


def test_there_are_no_other_packages_and_no_utils():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == {*MAY_IMPORT, "tests"}
    assert not [path for package in MAY_IMPORT for path in (ROOT / package).rglob("*util*")]


def test_readers_and_text_processing_run_without_torch():
    modules = loaded_by(
        "import datamodules.documents, datamodules.corpora.hub, datamodules.inputs\n"
        "from datamodules.text.processor import TextRecipe, text_processor\n"
        "text_processor(TextRecipe('builtin', True)).split(['One. Two.'])"
    )
    assert "sentencex" in modules
    assert not modules & NETWORKS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_loads_nothing_slow(command):
    modules = loaded_by(
        f"import contextlib, experiments.{command} as c\n"
        "with contextlib.suppress(SystemExit): c._main(['--help'])"
    )
    assert not modules & {*NETWORKS, "optuna", "stanza", "wandb", "nltk", "pyarrow"}


def test_every_library_that_is_imported_is_declared_and_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = project["dependencies"] + project["optional-dependencies"]["benchmark"]
    declared = {canonicalize_name(Requirement(line).name) for line in required}
    names = set().union(*map(imports_of, MAY_IMPORT)) - {*MAY_IMPORT, *sys.stdlib_module_names}
    distributions = packages_distributions()
    used = {canonicalize_name(distributions[name][0]) for name in names}
    assert used | {"rouge-metric"} == declared  # which is read for its files, not imported
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert declared <= {canonicalize_name(line.partition("==")[0]) for line in lines}
