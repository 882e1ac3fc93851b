"""Loading from Hugging Face, by name or from a folder."""

from pathlib import Path
from typing import Any

from stas_core import UserError
from stas_core.files import file_digest


def load_pretrained(auto_class: str, name: str, **options: Any) -> Any:
    """Call `transformers.<auto_class>.from_pretrained`, with no network if `name` is cached."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    loader = getattr(transformers, auto_class)
    for local_files_only in (True, False):
        try:
            loaded = loader.from_pretrained(name, local_files_only=local_files_only, **options)
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            continue
        # With a configuration but no vocabulary on disk, transformers makes an empty tokenizer.
        if auto_class != "AutoTokenizer" or len(loaded) > len(loaded.all_special_ids):
            return loaded
        cause = "it has no vocabulary"
    raise UserError(
        f"cannot load the encoder '{name}': {cause} Check the name and the network, or give a "
        "folder as model.encoder. With quick or laptop, model.encoder=hashing needs no download."
    )


def pretrained_identity(name: str) -> str | dict[str, str]:
    """What stands for an encoder in a fingerprint: its name, or a folder's contents."""
    if not Path(name).is_dir():
        return name
    return {path.name: file_digest(path) for path in Path(name).iterdir() if path.is_file()}
