"""What is said and drawn of a table of kind scale, on worked examples."""

from pathlib import Path

import pytest

from reports.scaling import scaling_plots, short_trends, trend
from reports.stored import read_experiment

METRICS = ("rouge1", "rouge2", "rougeL")
OVER_SEEDS = "Student's t over documents and over seeds"
SIZES = {"stas_10": 2000, "stas_30": 6000, "stas": 20000}
CARD, *_ = read_experiment(Path(__file__).parents[2] / "results/table2").results["models"].values()


def gain(source, value, reach=0.1):
    interval = {metric: [value - reach, value + reach] for metric in METRICS}
    return {"from": source, **dict.fromkeys(METRICS, value), "interval": interval}


def example(
    gains,
    *,
    reach=0.1,
    seeds=8,
    documents=1000,
    sample=False,
    published=True,
    recovery=0.75,
    steps=100,
):
    """STAS's gains over LEAD-3 at three sizes. The paper's is +0.40."""
    common = {"dataset": "cnndm", "split": "test", "documents": documents, "published": None}
    runs = [{"learning": {"recovery": recovery}}] * seeds
    rows = [
        common
        | {"id": name, "label": f"STAS, {articles:,} articles", "difference": gain("lead3", value)}
        | {"size": {"series": "stas", "articles": articles}, "seeds": runs, "networks": ["a"]}
        for (name, articles), value in zip(SIZES.items(), gains, strict=True)
    ]
    rows[-1] |= {
        "growth": gain("stas_10", gains[2] - gains[0], reach),
        "last_growth": gain("stas_30", gains[2] - gains[1], reach),
        "over_control": gain("position_only", 0.05),
        "published": dict.fromkeys(METRICS, 40.9) if published else None,
    }
    rows.append(
        common | {"id": "lead3", "label": "LEAD-3", "published": dict.fromkeys(METRICS, 40.5)}
    )
    test = {"documents": documents, "available": documents, "skipped": 0}
    data = {"sample": sample, "splits": {"test": test}}
    return {
        "experiment": "scale",
        "source": "Xu et al. (2020)",
        "profile": "laptop",
        "changed": [],
        "warning": None,
        "interval": {"confidence": 0.95, "method": OVER_SEEDS},
        "models": {"a": CARD | {"training": CARD["training"] | {"steps": steps}}},
        "data": {"cnndm": data},
        "rows": rows,
    }


def said(*gains, **options):
    results = example(gains, **options)
    return trend(results, results["rows"])


@pytest.mark.parametrize(
    ("gains", "options", "answer"),
    [
        ((-2, -1, -0.5), {}, "The gap to the paper narrows"),
        ((-2, -1, -0.5), {"reach": 1.5}, "This run cannot tell whether the gap"),
        ((-0.5, -1, -2), {}, "The gap to the paper widens"),
        ((-0.5, -1, -2), {"reach": 1.6}, "This run cannot tell whether the gap"),
        ((-2, -1, 0.45), {}, "The gap to the paper narrows"),  # [0.35, 0.55] holds 0.40
        ((-2, -1, 0.55), {}, "The gap to the paper closes"),
        ((0.35, 1, 2), {}, "More training raises the score. Even the smallest"),
        ((2, 1, 0.5), {}, "More training lowers the score."),
        ((-2, -1, -0.5), {"published": False}, "More training raises the score."),
    ],
)
def test_the_answer_is_no_surer_than_the_interval_between_the_sizes(gains, options, answer):
    assert said(*gains, **options)[0].startswith(answer)


def test_the_sentences_give_each_figure_and_a_rise_that_has_levelled_off():
    text = " ".join(said(-2, -0.55, -0.5))
    assert "From 2,000 to 20,000 training articles" in text and "+1.50 [+1.40, +1.60]" in text
    assert "+0.05 [-0.05, +0.15], which is not significantly different from zero" in text
    assert "-0.50 [-0.60, -0.40], and the paper reports +0.40 from 287,226 articles" in text
    assert "does not differ significantly from its control" in text
    assert "paper" not in " ".join(said(-2, -1, -0.5, published=False))


def test_the_conclusion_says_that_a_rise_has_levelled_off():
    [text] = short_trends([read_experiment(Path(__file__).parents[2] / "results/scale").results])
    assert "narrows" in text and "different from zero. These changes were measured on" in text
    assert "With 2,000 or 6,000 articles, the model has not yet learned" in text
    assert "not yet learned" not in " ".join(said(-2, -1, -0.5))


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"seeds": 1}, "one seed"),
        ({"sample": True}, "bundled"),
        ({"documents": 19}, "under 20"),
        ({"recovery": 0.74}, "learned its task"),
        ({"recovery": None}, "learned its task"),
        ({"steps": 99}, "learned its task"),
    ],
)
def test_a_clear_rise_is_no_answer_from_a_run_that_cannot_give_one(options, why):
    answer, *rest = said(-9, -5, -1, **options)
    assert answer.startswith("This run cannot say") and why in answer
    assert not any("gap" in sentence for sentence in rest)


def test_the_published_gain_is_drawn_apart_from_the_measured_ones():
    [plot] = scaling_plots(example((-2, -1, -0.5)))
    measured, published = plot.draw().axes
    assert measured.lines[0].get_xydata().tolist() == [[2000, -2], [6000, -1], [20000, -0.5]]
    bars = [bar[:, 1].tolist() for bar in measured.collections[0].get_segments()]
    assert bars == [[-2.1, -1.9], [-1.1, -0.9], [-0.6, -0.4]]
    assert [list(line.get_ydata()) for line in measured.lines[1:]] == [[0, 0]]  # LEAD-3
    assert published.lines[-1].get_ydata() == pytest.approx([0.4])
    assert [label.get_text() for label in published.get_xticklabels()] == ["287,226"]
    [plot] = scaling_plots(example((-2, -1, -0.5), published=False))
    assert len(plot.draw().axes) == 1


def test_the_control_alone_shows_no_trend_of_stas():
    results = example((-2, -1, -0.5))
    for row in results["rows"][:3]:
        row["size"]["series"] = "position_only"
    [sentence] = trend(results, results["rows"])
    assert sentence.startswith("This run has STAS at fewer than two sizes")
