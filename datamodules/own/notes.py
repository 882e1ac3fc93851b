"""What a reader of the results must be told of how a corpus was read and split."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from datamodules.corpora.corpus import SPLITS, Split
from datamodules.own.splits import BySplit


def reading_notes(facts: Mapping[str, Any]) -> list[str]:
    counts = Counter(facts["counts"])

    def seen(thing: str) -> str:
        return f"{counts[thing]:,}, the first at {facts['firsts'].get(thing)}"

    used = [
        f"{role} {' and '.join(map(repr, names))}"
        for role, names in facts["columns"].items()
        if names
    ]
    notes = {
        f"Columns: {', '.join(used)}.": True,
        "A flat list under the summary's column was read as the sentences of one summary "
        "(data.summary_list=references would read it as several).": counts["lists of sentences"],
        "A flat list under the summary's column was read as several summaries "
        "(data.summary_list=sentences would read it as one).": counts["lists of references"],
        f"Documents with several references: {counts['several']:,}.": counts["several"],
        f"Rows with no text were left out: {seen('no text')}.": counts["no text"],
        f"Rows with no summary can only be trained on: {seen('no summary')}.": (
            counts["no summary"] and counts["summarized"]
        ),
        "Cells whose UTF-8 was encoded twice, as in 'itâ€™s', were mended: "
        f"{counts['encoded twice']:,}.": counts["encoded twice"],
        "Warning: escapes such as \\n are read as they stand, which joins sentences and changes "
        "words. If they are not part of the texts, export as CSV or JSON Lines. Rows that have "
        f"them: {seen('escaped')}.": counts["escaped"],
        "Warning: most summaries are longer than their texts. Check that data.text_column and "
        "data.summary_column are the right way round.": (
            2 * counts["longer summary"] > counts["summarized"]
        ),
        "Warning: ROUGE reads only ASCII letters and digits. Summaries that are mostly in other "
        f"letters: {counts['not Latin']:,}.": counts["not Latin"],
        "Warning: Excel cuts a cell at 32,767 characters. Texts of exactly that length: "
        f"{counts['cut by Excel']:,}.": counts["cut by Excel"],
    }
    return [note for note, applies in notes.items() if applies]


def has_paragraphs(facts: Mapping[str, Any]) -> bool:
    """Whether most items of the texts that came as lists hold several sentences."""
    counts = Counter(facts["counts"])
    return 2 * counts["long text items"] > counts["text items"]


def split_notes(given: BySplit, final: BySplit, seed: int, is_prefixed: bool) -> list[str]:
    drawn = [split for split in SPLITS if final[split] and not given[split]]
    sizes = [f"{len(final[split]):,} {split}" for split in drawn]
    notes = []
    if drawn and not given["train"][0].split:
        notes.append(
            f"It has no splits of its own, so they were drawn with data.seed={seed}: "
            f"{len(final['train']):,} train, {', '.join(sizes)}."
        )
    elif drawn:
        notes.append(
            f"It has no {' or '.join(drawn)} split, so {' and '.join(sizes)} documents were drawn "
            f"from its {len(given['train']):,} for training, with data.seed={seed}."
        )
    if is_prefixed:
        notes.append("Its splits use the same ids for different texts, so 7 is named as in test-7.")
    repeats = {split: len(own) - len({item.key for item in own}) for split, own in final.items()}
    if any(repeats.values()):
        each = ", ".join(f"{count:,} in {split}" for split, count in repeats.items() if count)
        notes.append(f"Texts that repeat another of their own split were kept: {each}.")
    return notes


def why_missing(split: Split, final: BySplit) -> str:
    """What follows the corpus's name, for a split that cannot be used."""
    if split == "train":
        return (
            "has no train split. Add one. A run needs none with checkpoint=PATH, or with rows= "
            "that train nothing."
        )
    other: Split = "test" if split == "validation" else "validation"
    if final[split]:
        return (
            f"has no summaries in its {split} split. Add them, name their column as "
            f"data.summary_column=NAME, or set splits={other}."
        )
    if not final[other] and any(item.has_summary for item in final["train"]):
        return (
            "is too small to split: it needs three different texts, two of them with summaries, "
            f"and has {len({item.key for item in final['train']})}. Rows with no text do not "
            "count. Add documents."
        )
    untuned = " with rows= that tune nothing" if other == "test" else ""
    alone = f", set splits={other}{untuned}" if final[other] else ""
    return (
        f"has no {split} split, and too few training documents with summaries to draw one from. "
        f"Add some{alone}, or give all the documents as one file, with "
        "data.split_column=none, to have every split drawn."
    )
