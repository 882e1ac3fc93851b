"""The rules on who imports whom."""

import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from experiments.__main__ import COMMANDS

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
# Inside experiments, each part may import only from itself and the lines above it.
LAYERS = [
    {"command", "config", "scored_texts", "scored_files"},
    {"training"},
    {"methods"},
    {"runner", "tracking", "summarizing", "benchmarks", "checking"},
    {*COMMANDS, "worker", "__main__"},
]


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


@cache
def import_graph(root=ROOT):
    """Each module's imports, wherever in the file they stand."""
    paths = [path for package in MAY_IMPORT for path in (root / package).rglob("*.py")]
    names = {path: ".".join(path.relative_to(root).with_suffix("").parts) for path in paths}
    modules = {name.removesuffix(".__init__"): path for path, name in names.items()}
    graph = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names} & modules.keys()
            elif isinstance(node, ast.ImportFrom) and node.module in modules:
                whole = [f"{node.module}.{alias.name}" for alias in node.names]
                graph[name] |= {each if each in modules else node.module for each in whole}
    return graph


def test_no_modules_import_each_other_in_a_cycle():
    assert len(list(TopologicalSorter(import_graph()).static_order())) == len(import_graph()) > 150


def test_a_cycle_through_a_function_would_be_found(tmp_path):
    (tmp_path / "sweeps").mkdir()
    (tmp_path / "sweeps" / "a.py").write_text("from sweeps.b import f")
    (tmp_path / "sweeps" / "b.py").write_text("def f():\n    import sweeps.a")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(tmp_path)).prepare()


def test_imports_inside_experiments_run_one_way():
    level = {f"experiments.{name}": i for i, names in enumerate(LAYERS) for name in names}
    for module, imports in import_graph().items():
        if module.startswith("experiments."):
            own = level[".".join(module.split(".")[:2])]
            above = [i for i in imports if level.get(".".join(i.split(".")[:2]), 0) > own]
            assert not above, module


def test_modules_have_plain_names_and_hold_no_markup():
    for name in import_graph():
        assert not re.search(r"\._[^_]", name)
    for path in (path for package in MAY_IMPORT for path in (ROOT / package).rglob("*.py")):
        assert not re.search(
            r"<(!doctype html>|style>|script>|div class|table>)", path.read_text()
        ), path


def test_the_package_lists_its_commands():
    done = subprocess.run(
        [sys.executable, "-m", "experiments"], capture_output=True, text=True, cwd=ROOT
    )
    listed = dict(re.findall(r"^  (\w+) +(.*)", done.stdout, re.MULTILINE))
    scripts = (
        path for path in (ROOT / "experiments").glob("*.py") if 'Parser("' in path.read_text()
    )
    assert (done.returncode, listed.keys()) == (0, {path.stem for path in scripts})
    assert listed["run"] == "Reproduce a table, measured beside published"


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


def test_every_library_that_is_imported_is_installed_and_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = project["dependencies"] + project["optional-dependencies"]["benchmark"]
    declared = {canonicalize_name(Requirement(line).name) for line in required}
    names = set().union(*map(imports_of, MAY_IMPORT)) - {*MAY_IMPORT, *sys.stdlib_module_names}
    distributions = packages_distributions()
    used = {canonicalize_name(distributions[name][0]) for name in names}
    brought = {
        canonicalize_name(each.name)
        for line in project["dependencies"]
        for each in map(Requirement, requires(Requirement(line).name) or ())
        if each.marker is None
    }
    assert declared <= used | {"rouge-metric"}  # which is read for its files, not imported
    assert used <= declared | brought
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert declared <= {canonicalize_name(line.partition("==")[0]) for line in lines}
