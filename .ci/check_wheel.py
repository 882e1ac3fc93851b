"""Builds the wheel from a source archive of the tracked files, installs it, and uses it elsewhere.

Run it with the Python of .venv. Nothing large is downloaded: the new environment borrows what the
wheel requires from this one, and sees nothing else of it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
ENVIRONMENT |= {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
SMALL = "data.bundled=true splits=validation sweep.trials=0 trainer.accelerator=cpu"
SMALL += " trainer.max_steps=2 model.width=16 model.decoder_width=8 model.layers=1"
ARTICLE = """The mill at Harrow reopened on Monday after a flood. It had been shut for two years.
The flood took its wheel. A new wheel was built by the town. Tours of the mill begin in May."""


def main(scratch: Path) -> None:
    tracked = run(ROOT, "git", "ls-files", "-z").strip("\0").split("\0")
    wheel = build(tracked, scratch)
    packages = check_contents(wheel, tracked)
    python, site = install(wheel, scratch / "env")
    for path in paths_in(site):
        path.chmod(path.stat().st_mode & ~0o222)
    before = state(site)  # as root may write there all the same
    (folder := scratch / "empty").mkdir()
    check_origins(python, folder, site, packages)
    follow_the_manual(python, folder)
    use(python, folder)
    changed = {path for path, _ in before.items() ^ state(site).items()}
    require(not changed, f"the commands changed the installed files {sorted(changed)}")
    print(f"{wheel.name} is whole, and works outside the checkout.")


def build(tracked: list[str], scratch: Path) -> Path:
    for name in tracked:
        (copy := scratch / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy)
    run(scratch, sys.executable, "-m", "build", "--outdir", "dist", "source")  # through the sdist
    [wheel] = scratch.glob("dist/*.whl")
    return wheel


def check_contents(wheel: Path, tracked: list[str]) -> set[str]:
    """Returns the names of the packages."""
    parts = [name.partition("/") for name in tracked]
    packages = {top for top, _, rest in parts if rest == "__init__.py"} - {"tests"}
    expected = {f"{top}/{rest}" for top, _, rest in parts if top in packages}
    with zipfile.ZipFile(wheel) as archive:
        found = {name.rpartition(".dist-info/")[2] for name in archive.namelist()}
    expected |= {"METADATA", "RECORD", "WHEEL", "top_level.txt"}
    expected |= {"licenses/LICENSE", "licenses/NOTICE"}
    require(expected <= found, f"the wheel lacks {sorted(expected - found)}. See pyproject.toml.")
    require(found <= expected, f"the wheel should not hold {sorted(found - expected)}")
    return packages


def install(wheel: Path, folder: Path) -> tuple[Path, Path]:
    """Returns the new environment's Python and its site-packages."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    pip = [sys.executable, "-m", "pip", "--python", str(python)]
    run(folder, *pip, "install", "--no-deps", "--no-index", wheel)
    (borrowed := folder / "borrowed").mkdir()
    for each in required_by(Distribution.at(next(site.glob("*.dist-info")))):
        for top in {file.parts[0] for file in each.files or ()} - {"..", "__pycache__"}:
            if not (borrowed / top).exists():
                (borrowed / top).symlink_to(str(each.locate_file(top)))
    (site / "borrowed.pth").write_text(f"{borrowed}\n")
    run(folder, *pip, "check")
    return python, site


def required_by(project: Distribution) -> list[Distribution]:
    """All that pip would install with it, if asked for no extra."""
    found: dict[tuple[str, str], Distribution] = {}
    waiting = [(project, "")]
    while waiting:
        parent, extra = waiting.pop()
        for wanted in map(Requirement, parent.requires or ()):
            if wanted.marker is None or wanted.marker.evaluate({"extra": extra}):
                for key in {(canonicalize_name(wanted.name), e) for e in ["", *wanted.extras]}:
                    if key not in found:
                        found[key] = distribution(wanted.name)
                        waiting.append((found[key], key[1]))
    return list(found.values())


def check_origins(python: Path, folder: Path, site: Path, packages: set[str]) -> None:
    code = "import sys, importlib.util as u\nfor name in sys.argv[1:]: s = u.find_spec(name); "
    code += "print(s and s.origin)"
    origins = run(folder, python, "-c", code, *sorted(packages), "pytest").splitlines()
    expected = [str(site / package / "__init__.py") for package in sorted(packages)]
    require(origins == [*expected, "None"], f"the environment sees past the wheel: {origins}")


def follow_the_manual(python: Path, folder: Path) -> None:
    """The tutorial on Lightning, a user's own table and results in Python."""
    page = (ROOT / "docs" / "tutorials" / "train-and-extend.md").read_text("utf-8")
    for name, text in re.findall(r"as `([\w.]+)`:\s+```\w+\n(.*?)```", page, re.DOTALL):
        (folder / name).write_text(text)
    run(folder, python, "-m", "experiments.run", "mine.yaml", "data.bundled=true", "figures=false")
    out = run(folder, python, "train.py") + run(folder, python, "read.py")
    require("ROUGE-1 on test" in out and "longest - LEAD-3" in out, f"the programs printed:\n{out}")


def use(python: Path, folder: Path) -> None:
    def says(expected: str, command: str) -> None:
        out = run(folder, python, "-m", *f"experiments.{command}".split())
        require(expected in out, f"`{command}` did not print {expected!r}, but:\n{out}")

    says("table2", "run --list")
    says("MSP+SS", f"run table2 {SMALL}")
    rows = json.loads((folder / "runs" / "table2" / "results.json").read_bytes())["rows"]
    figures = {row["id"]: row.get("rouge1") for row in rows if row["dataset"] == "cnndm"}
    require(all(figures.values()), f"table2 left rows unmeasured: {figures}")

    for name in ("experiments", "evaluation", "reports"):  # a user's own, which must hide nothing
        (folder / name).mkdir()
    (folder / "sweeps.py").write_text("raise SystemExit('a file of the user was run')")
    (folder / "article.txt").write_text(ARTICLE)
    (folder / "pairs.jsonl").write_text('{"candidate": "a b c d", "references": ["a b x y"]}')
    says(f"{figures['msp_ss']:.2f}", "report runs")
    says("mill", "summarize article.txt sentences=2")
    says("data-score", "summarize article.txt sentences=2 format=html")  # which reads templates
    says("mill", "summarize article.txt sentences=2 method=textrank")  # which tags words
    says("33.33", "score pairs.jsonl")  # one of three bigrams
    says("pip install sumy", f"run beyond rows=coverage,sumy_lexrank {SMALL}")
    says("model.safetensors", f"train {SMALL} seed=2 trainer.launcher=env wandb.mode=disabled")


def paths_in(folder: Path) -> list[Path]:
    return [folder, *folder.rglob("*")]


def state(folder: Path) -> dict[str, tuple[int, int]]:
    return {str(path): (path.stat().st_size, path.stat().st_mtime_ns) for path in paths_in(folder)}


def run(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    words = " ".join(map(str, command))
    require(done.returncode == 0, f"`{words}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def require(condition: bool, complaint: str) -> None:
    if not condition:
        sys.exit(f"error: {complaint}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
