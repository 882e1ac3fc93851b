"""The report of one run, on articles that are full of markup."""

import csv
import json
import re
import shlex
import shutil
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from filelock import FileLock, Timeout
from markdown_it import MarkdownIt

from datamodules.corpora.layouts import bundled_sample
from experiments import report, run
from experiments.runner.record import _thinned
from reports.comparison import Comparison, Side
from reports.conditions import short_scale
from reports.figures import plots_of
from reports.index import index_page
from reports.origin import commands
from reports.output import output_lock
from reports.pages import reading_notes
from reports.stored import read_experiment, read_experiments
from tests.experiments.conftest import TINY
from tests.programs import browser_page, typeset

HOSTILE = "=1+1 <script>document.title=1</script> rose 5% at R&D <img src=x> today."


@pytest.fixture(scope="module")
def made(tmp_path_factory, worker_id):
    """An output folder, which the tests leave as it is. One worker makes it for all."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "report"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "out/examples/results.json").exists():
            run_on_hostile_articles(folder)
    return folder / "out"


def run_on_hostile_articles(folder):
    for split, name in {"train": "train", "validation": "valid", "test": "test"}.items():
        articles = list(bundled_sample().articles(split))
        sentences = [[HOSTILE, *each.text.replace("\n", " ").split(". ")] for each in articles]
        texts = {
            "article": map(" <S_SEP> ".join, sentences),
            "summary": (each.highlights.replace("\n", " <S_SEP> ") for each in articles),
        }
        for kind, lines in texts.items():
            (folder / f"{name}.{kind}").write_text("".join(f"{line}\n" for line in lines))
    settings = TINY | {"data.bundled": "false", "data.cnndm": folder, "model.encoder": "hashing"}
    settings |= {
        "output": folder / "out",
        "figures": "true",
        "rows": "stas,msp_ss,no_attention,lead3",
    }
    run._main(["table2", "figure4", "examples", *(f"{k}={v}" for k, v in settings.items())])


@pytest.fixture
def copy(made, workspace):
    shutil.copytree(made, workspace.folder, ignore=shutil.ignore_patterns("rows"))
    return workspace.folder


def test_the_page_in_a_browser(made, tmp_path):
    shutil.copy(made / "index.html", tmp_path)  # with nothing beside it
    report._main([str(made), str(made), f"page={tmp_path / 'compared.html'}"])
    results = read_experiment(made / "table2").results
    with browser_page() as page:
        events = []
        page.on("request", lambda r: r.url.startswith(("data:", "file:")) or events.append(r.url))
        for kind in ("console", "pageerror", "requestfailed"):
            page.on(kind, lambda event: events.append(event))

        for name in ("compared.html", "index.html"):
            page.goto((tmp_path / name).as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.evaluate(
                "document.images.length && [...document.images].every(i => i.naturalWidth)"
            )
            for width in (360, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width

        places = page.locator("main > [id], .chapter").evaluate_all("all => all.map(e => e.id)")
        assert places == [
            *("conclusion", "verdicts", "learning", "stas-paper", "table2", "figure4", "examples"),
            *("sweep", "provenance"),
        ]
        assert "STAS is a small model, not the paper's" in page.inner_text("#verdicts")
        assert "Attention is essential" in page.inner_text("#verdicts")
        ours = next(r for r in results["rows"] if (r["id"], r["split"]) == ("msp_ss", "test"))
        cells = page.locator("#table2 tbody tr").first.locator("th, td").all_inner_texts()
        assert (
            cells[1].startswith(f"{ours['rouge1']:.2f} [") and cells[-1] == "40.90 / 18.02 / 37.21"
        )
        assert ours["command"] in page.locator("#table2 code").all_inner_texts()
        assert results["signature"] in page.inner_text("#provenance")
        assert page.locator(".sweep").count() == 1  # which all three experiments share

        missing = page.locator("details", has_text="What is missing").locator("dt")
        assert missing.all_inner_texts() == ["Table 1", "Table 3", "Table 4", "Table 5"]
        assert page.locator("#figure4 > .gallery img").count() == 1

        sentence = page.locator("#examples .s").first
        assert sentence.inner_text() == HOSTILE and page.title() == "Reproduction report"
        assert page.locator("script").count() == 1 and page.locator("#examples img").count() == 0
        sentence.click()
        assert "Attended to most by" in page.locator(".status").first.inner_text()
        assert not events


def test_an_article_stays_text_in_each_format(made, tmp_path):
    folder = made / "examples"
    shown = MarkdownIt().render((folder / "results.md").read_text())
    assert "<li>=1+1 &lt;script&gt;document.title=1&lt;/script&gt; rose 5% at R&amp;D &lt;" in shown
    assert HOSTILE in typeset((folder / "results.tex").read_text(), tmp_path)
    with (folder / "examples.csv").open(newline="") as file:
        leads = [line["summary"] for line in csv.DictReader(file) if line["id"] == "lead3"]
    assert len(leads) == 4 and all(text.startswith(f"'{HOSTILE}") for text in leads)


def test_each_format_has_the_stored_figures(made, tmp_path):
    rows = read_experiment(made / "table2").results["rows"]
    latex = typeset((made / "table2/results.tex").read_text(), tmp_path)
    with (made / "table2/results.csv").open(newline="") as file:
        lines = list(csv.DictReader(file))
    assert len(lines) == len(rows) == 6
    for row, line in zip(rows, lines, strict=True):
        assert f"{row['label']} {row['rouge1']:.2f} [" in latex
        assert (float(line["rouge2"]), float(line["rougeL_high"])) == (
            row["rouge2"],
            row["interval"]["rougeL"][1],
        )
        assert "small model" in line["scale"]
    assert lines[3]["published_rouge1"] == "40.9"


def test_the_figures_draw_the_stored_values(made):
    experiment = read_experiment(made / "table2")
    axes = {plot.name: plot.draw().axes[0] for plot in plots_of(experiment)}
    assert all((made / "table2" / f"{name}.pdf").read_bytes()[:4] == b"%PDF" for name in axes)

    rows = [row for row in experiment.results["rows"] if row["split"] == "test"][:2]
    differences = axes["differences-cnndm"]
    assert list(differences.lines[0].get_xdata()) == [r["difference"]["rouge1"] for r in rows]
    bars = [list(bar[:, 0]) for bar in differences.collections[0].get_segments()]
    assert bars == [row["difference"]["interval"]["rouge1"] for row in rows]
    assert differences.lines[3].get_xdata()[0] == pytest.approx(40.90 - 40.50)

    tuned, lines = experiment.results["rows"][0], axes["sweep-cnndm-msp_ss"].lines
    chosen = (tuned["seeds"][0]["ranking"]["gamma1"], tuned["rouge1"])
    assert tuple(lines[-1].get_xydata()[0]) == pytest.approx(chosen)
    assert [line.get_label() for line in lines[:4]] == ["T = 1", "T = 2", "T = 3", "converged"]
    for one, other in combinations(lines[:4], 2):  # so that colour is never all that differs
        assert one.get_marker() != other.get_marker()
        assert one.get_linestyle() != other.get_linestyle()

    history = json.loads(next(made.glob("cache/model/*/history.json")).read_bytes())["steps"]
    losses = axes["loss-msp-cnndm"].lines[0].get_ydata()
    assert losses == pytest.approx([step["train/msp"] for step in history], rel=1e-4)


def test_a_long_curve_keeps_its_means():
    curve = _thinned([{"loss": float(step)} for step in range(1, 251)], "loss")
    assert curve["span"] == 3 and curve["steps"] == curve["values"] == [*range(2, 250, 3), 250]


def test_an_examples_attention_is_what_ranked_it(made):
    for example in read_experiment(made / "examples").examples:
        stas, (matrix,) = example["stas"], example["stas"]["attention"]
        assert np.sum(matrix, 1) == pytest.approx(1, abs=1e-2) and not np.diag(matrix).any()
        assert fmean(stas["scores"]) == pytest.approx(1 / len(matrix))
        first = stas["scores"][stas["selected"][0]]
        assert first == pytest.approx(max(stas["scores"]), abs=1e-5)


def test_the_report_is_rebuilt_from_the_results_alone(made, copy, workspace):
    shutil.rmtree(copy / "cache")
    lost = ["index.html", "table2/results.tex", "table2/verdicts.csv", "figure4/positions.png"]
    for name in lost:
        (copy / name).unlink()
    (copy / "table2/mine.png").write_bytes(b"mine")
    workspace.ok("report", copy, bare=True)
    assert all((copy / name).read_bytes() == (made / name).read_bytes() for name in lost)

    (copy / "examples/examples.json").unlink()
    workspace.ok("report", copy, bare=True)
    assert "rose 5%" not in (copy / "index.html").read_text()
    assert "rose 5%" in (copy / "examples/results.md").read_text()
    assert (copy / "table2/mine.png").exists()


def test_a_run_shows_nothing_outdated_and_survives_a_damaged_neighbour(copy, workspace):
    (copy / "figure4/results.json").write_text("{")
    shutil.copy(copy / "index.html", copy / "table2")  # as `report` leaves one
    mine = {"for-my-paper.pdf", "keywords.png", "features.csv", "examples.json"}
    for name in mine:
        shutil.copy(copy / "table2/differences-cnndm.pdf", copy / "table2" / name)
    err = workspace.ok("run", "table2", "rows=lead3").err
    assert "figure4/results.json is damaged" in err
    page = (copy / "index.html").read_text()
    assert "This report leaves out figure4" in page
    assert "not the paper. (This applies to table2.)" in page
    kept = {"results.csv", "results.json", "results.md", "results.tex", "seeds.csv"}
    for split in ("validation", "test"):
        kept |= {f"scores-cnndm-{split}-1.npz", f"documents-cnndm-{split}.json.xz"}
    assert {path.name for path in (copy / "table2").iterdir()} == kept | mine | {"selections.jsonl"}


def test_a_rows_command_gives_its_figure_and_leaves_the_table_alone(made, workspace):
    before = (made / "index.html").read_bytes()
    row = read_experiment(made / "table2").results["rows"][-2]
    out = workspace.ok("run", *shlex.split(row["command"])[3:], "figures=false", bare=True).out
    assert f"{row['rouge1']:.2f} [" in out
    assert not any(line.strip().startswith("LEAD-3  ") for line in out.splitlines())
    assert (made / "index.html").read_bytes() == before


def test_a_users_page_and_results_are_not_taken_for_ours(workspace):
    (workspace.folder / "notes").mkdir(parents=True)
    mine = [workspace.folder / "index.html", workspace.folder / "notes/results.json"]
    for path in mine:
        path.write_text('{"mine": 1}')
    assert "warning" not in workspace.ok("run", "table2", "rows=lead3").err
    assert "LEAD-3" in (workspace.folder / "stas-suite.html").read_text()
    for page, cause in [(mine[1], "would replace that file"), (workspace.folder, "is a folder")]:
        assert cause in workspace.refusal("report", workspace.folder, f"page={page}", bare=True)
    workspace.ok("report", workspace.folder, bare=True)
    assert all(path.read_text() == '{"mine": 1}' for path in mine)


def test_a_caption_names_changed_settings_and_a_subset(made):
    results = read_experiment(made / "table2").results
    assert short_scale(results | {"changed": ["rows=a", "rank.direction=ij"]}) == (
        "Profile: quick, with rank.direction=ij. STAS is a small model, not the paper's. "
        "The articles are a subset or another copy of the paper's."
    )
    assert "with 4 changed settings." in short_scale(results | {"changed": ["a=1"] * 4})


def test_a_tables_command_names_only_its_own_rows(made):
    command = dict(commands(read_experiment(made / "figure4").results))["All of it"]
    assert "rows=oracle,stas,lead3" in shlex.split(command)


def test_two_runs_of_one_experiment_stay_apart(made, tmp_path):
    for name in ("table2", "old", "table2/table2"):
        shutil.copytree(made / "table2", tmp_path / name)
    page = index_page(read_experiments(tmp_path))
    assert page.count('class="forest"') == 2 and 'id="old"' in page
    assert index_page(read_experiments(tmp_path / "table2")).count("<h3>Table 2") == 2


def test_a_joint_report_gives_each_count_of_seeds(made):
    results = read_experiment(made / "table2").results
    runs = [results | {"rows": [results["rows"][0] | {"seeds": [{}] * n}]} for n in (3, 2)]
    assert "a mean of 2 or 3 seeds" in " ".join(reading_notes(runs).lines)


def test_a_comparison_names_other_weights(made):
    results = read_experiment(made / "table2").results
    [(digest, model)] = results["models"].items()
    sides = [Side(each, None) for each in (results, results | {"models": {"other": model}})]
    assert re.search(rf"Weights: .* {digest} +other", Comparison(*sides).page().as_text())


def test_a_table_is_written_under_the_outputs_lock(workspace, monkeypatch):
    held = []

    def write_reports(*_, **__):
        with pytest.raises(Timeout):
            output_lock(workspace.folder).acquire(timeout=0)
        held.append(True)

    monkeypatch.setattr("experiments.runner.publish.write_reports", write_reports)
    workspace.ok("run", "table2", "rows=lead3")
    assert held
