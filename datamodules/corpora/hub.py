"""CNN/DailyMail from the Hugging Face Hub, at a pinned revision."""

import errno
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from datamodules.corpora.corpus import Corpus, CorpusUnavailable, Split
from datamodules.corpora.parquet import ParquetCorpus, shard_name
from stas_core.console import notice

__all__ = ["download_cnndm"]

_REPOSITORY = "abisee/cnn_dailymail"
_REVISION = "96df5e686bee6baa90b8bee7c28b81fa3fa6223d"
_SHARDS = {"train": 3, "validation": 1, "test": 1}
_FEW_ARTICLES = 20_000
_PATIENCE_SECONDS = 5.0
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS, errno.ENOTDIR)


def download_cnndm(splits: Sequence[Split], training_articles: int | None = None) -> Corpus:
    """A corpus of just these splits. Files in the Hugging Face cache need no network.

    A few `training_articles` come from the last shard alone, which saves two thirds of the bytes.
    """
    names = {split: _file_names(split) for split in splits}
    if "train" in names and training_articles and training_articles <= _FEW_ARTICLES:
        names["train"] = names["train"][-1:]  # Daily Mail, like most of the other splits
    paths = {name: path for each in names.values() for name in each if (path := _cached(name))}
    if missing := [name for each in names.values() for name in each if name not in paths]:
        _check_reachable(missing)
        notice(f"Downloading {', '.join(missing)} from {_REPOSITORY}.")
        paths |= {name: _download(name) for name in missing}
    folder = next((path.parent for path in paths.values()), Path(_REPOSITORY))
    files = {split: [paths[name] for name in each] for split, each in names.items()}
    return ParquetCorpus(folder, files, chosen=True)


def _file_names(split: Split) -> list[str]:
    return [f"3.0.0/{shard_name(split, i, _SHARDS[split])}" for i in range(_SHARDS[split])]


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(_REPOSITORY, name, revision=_REVISION, repo_type="dataset")
    return Path(path) if isinstance(path, str) else None


def _check_reachable(names: Sequence[str]) -> None:
    """Give up in seconds where `hf_hub_download` would retry for minutes.

    The requests run in a thread that can be left behind, since no timeout covers a DNS look-up.
    """
    from huggingface_hub import constants

    if constants.is_offline_mode():
        raise _unavailable("HF_HUB_OFFLINE is set, and the files are not in the cache")
    for name in names:
        outcome: Future[Exception | None] = Future()
        threading.Thread(target=_probe, args=(name, outcome), daemon=True).start()
        try:
            error = outcome.result(timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise _unavailable(f"no answer within {_PATIENCE_SECONDS:g} s") from None
        if error is not None:
            raise _unavailable(_cause(error)) from error


def _probe(name: str, outcome: Future[Exception | None]) -> None:
    """Ask for a file's metadata and its first byte, which come from different hosts."""
    from huggingface_hub import get_hf_file_metadata, get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers

    url = hf_hub_url(_REPOSITORY, name, repo_type="dataset", revision=_REVISION)
    timeout = 2 * _PATIENCE_SECONDS  # only ends a thread that was left behind
    try:
        get_hf_file_metadata(url, timeout=timeout)
        headers = build_hf_headers() | {"Range": "bytes=0-0"}
        with get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
            response.raise_for_status()
    except Exception as error:
        outcome.set_result(error)
    else:
        outcome.set_result(None)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(_REPOSITORY, name, repo_type="dataset", revision=_REVISION))
    except Exception as error:  # the HTTP and Xet clients' errors have no other common base
        if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
            raise
        raise _unavailable(f"{name}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code} {response.reason_phrase}".strip()
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _unavailable(cause: str) -> CorpusUnavailable:
    return CorpusUnavailable(
        f"cannot download CNN/DailyMail from the Hugging Face dataset {_REPOSITORY} ({cause}). "
        "Check the network, or give a local copy as data.cnndm=PATH."
    )
