"""Two other scorers to check ours by: ROUGE-1.5.5.pl itself, and Google's rouge-score."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from evaluation.stemmer import as_lines, exception_lines, exceptions_folder, release_folder
from stas_core import RunError, UserError

_DOCUMENTS_AT_ONCE = 1000
# -d prints each document's scores, and -r 2 all but skips the bootstrap, which is not used.
# SPL is plain text, one sentence a line. The usual HTML format drops what follows a "<".
_OPTIONS = ("-e", ".", "-m", "-n", "2", "-f", "A", "-d", "-r", "2", "-z", "SPL")
_SCORE_LINE = re.compile(r"^X ROUGE-([12L]) Eval (\d+)\.X R:\S+ P:\S+ F:(\S+)$", re.MULTILINE)
_REMEDY = (
    "Install it (Debian and Ubuntu: apt install perl libxml-parser-perl; elsewhere: "
    "cpan XML::Parser DB_File), or use rouge=exact, which gives the same scores."
)
_GOOGLE_METRICS = ["rouge1", "rouge2", "rougeLsum"]


def check_perl() -> None:
    release_folder()
    if shutil.which("perl") is None:
        raise UserError(f"rouge=perl needs perl, which is not on the PATH. {_REMEDY}")
    for module in "XML::Parser", "DB_File":
        if subprocess.run(["perl", f"-M{module}", "-e1"], capture_output=True).returncode:
            raise UserError(f"rouge=perl needs the Perl module {module}. {_REMEDY}")


def perl_blocks(
    candidates: Sequence[Sequence[str]], references: Sequence[Sequence[Sequence[str]]]
) -> Iterator[np.ndarray]:
    """ROUGE-1, 2 and L of the documents, a block at a time, as the script rounds them."""
    with tempfile.TemporaryDirectory(prefix="rouge-") as name:
        folder = Path(name)
        _prepare_data(folder)
        for first in range(0, len(candidates), _DOCUMENTS_AT_ONCE):
            block = slice(first, first + _DOCUMENTS_AT_ONCE)
            _write_documents(folder, candidates[block], references[block])
            report = _run(folder, release_folder() / "ROUGE-1.5.5.pl", *_OPTIONS, "files.txt")
            yield _read_report(report, len(candidates[block]))


def check_google() -> None:
    if find_spec("rouge_score") is None:
        raise UserError(
            "rouge=rouge-score needs the rouge-score package. "
            "Run pip install rouge-score==0.1.2, or use rouge=exact."
        )


def google_blocks(
    candidates: Sequence[Sequence[str]], references: Sequence[Sequence[Sequence[str]]]
) -> Iterator[np.ndarray]:
    """ROUGE-1, 2 and Lsum of each document, each against the reference that suits it best."""
    from rouge_score.rouge_scorer import RougeScorer  # loads NLTK, which is slow

    scorer = RougeScorer(_GOOGLE_METRICS, use_stemmer=True)
    for candidate, texts in zip(candidates, references, strict=True):
        scores = scorer.score_multi(list(map(as_lines, texts)), as_lines(candidate))
        yield np.array([[100.0 * scores[metric].fmeasure for metric in _GOOGLE_METRICS]])


def _prepare_data(folder: Path) -> None:
    shutil.copy(release_folder() / "data" / "smart_common_words.txt", folder)
    # The builder reads lists in the file system's order, so it is given a single one.
    (folder / "all.exc").write_bytes(as_lines(exception_lines()).encode())
    _run(folder, exceptions_folder() / "buildExeptionDB.pl", ".", "exc", "WordNet-2.0.exc.db")


def _write_documents(
    folder: Path, candidates: Sequence[Sequence[str]], references: Sequence[Sequence[Sequence[str]]]
) -> None:
    """Line n of files.txt names document n's candidate, then its references."""
    lines = []
    for document, (candidate, texts) in enumerate(zip(candidates, references, strict=True)):
        files = {f"{document}-{n}.txt": text for n, text in enumerate([candidate, *texts])}
        for name, text in files.items():
            (folder / name).write_bytes(as_lines(text).encode(errors="replace"))
        lines.append(" ".join(files))
    (folder / "files.txt").write_bytes(as_lines(lines).encode())


def _run(folder: Path, script: Path, *arguments: str) -> str:
    command = ["perl", str(script.resolve()), *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2] or f"status {result.returncode}"
        raise RunError(f"{script.name} failed: {cause} rouge=exact needs no Perl.")
    return result.stdout


def _read_report(report: str, documents: int) -> np.ndarray:
    scores = np.full((documents, 3), np.nan)
    for metric, number, f1 in _SCORE_LINE.findall(report):
        scores[int(number) - 1, "12L".index(metric)] = 100 * float(f1)
    if np.isnan(scores).any():
        raise RunError("ROUGE-1.5.5.pl left some documents unscored. rouge=exact needs no Perl.")
    return scores
