"""Files that earlier releases wrote. CONTRIBUTING.md has the rules.

The stored model, resume point and studies are found by their fingerprints. So their tests also fail
if a recipe that they rest on changes, which would make users train or tune again. If that is meant,
have those tests expect it.

The fixtures' model is 4 wide, and its word tables began as four repeated rows, so it compresses.
"""

import json
import lzma
import tarfile
from pathlib import Path

HERE = Path(__file__).parent
ON_ARTICLES = [
    "data.cnndm=articles",
    "splits=validation",
    "wandb.mode=disabled",
    "trainer.accelerator=cpu",
    "output=.",
]
# Of the stored model, whatever the profile's defaults become.
TRAINING = """
    model.encoder=hashing model.width=4 model.decoder_width=4 model.layers=1 model.decoder_layers=1
    model.feed_forward_ratio=1 model.dropout=0 loss.msp=1 loss.shuffling=0.3 loss.vector=0
    optim.warmup=1 optim.token_lr=0.05 optim.sentence_lr=0.05 optim.decoder_lr=0.05
    trainer.max_steps=4 trainer.batch_size=3 trainer.micro_batch_size=3 trainer.checkpoint_every=2
    model.init=authors model.content_scale=1 model.pointer_repeats=true
    data.train=1600 data.validation=400
""".split()  # noqa: SIM905


def content(path):
    return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()


def unpack(*names, version=1):
    """Copy fixtures, files or folders, into the working folder, and decompress them."""
    root = HERE / f"v{version}"
    for source in (root / name for name in names):
        for path in filter(Path.is_file, source.rglob("*")) if source.is_dir() else [source]:
            if path.name.endswith(".tar.xz"):
                with tarfile.open(path) as archive:
                    archive.extractall(filter="data")
            elif path.name.startswith("documents-"):  # which a run writes compressed
                path.relative_to(root).parent.mkdir(parents=True, exist_ok=True)
                path.relative_to(root).write_bytes(path.read_bytes())
            else:
                target = Path(str(path.relative_to(root)).removesuffix(".xz"))
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content(path))


def read(path):
    return json.loads(Path(path).read_bytes())


def read_lines(path):
    return list(map(json.loads, Path(path).read_bytes().splitlines()))


def require_fixture(pattern, version, first=1):
    """Of each version up to today's."""
    for number in range(first, version + 1):
        assert list(HERE.glob(f"v{number}/{pattern}")), (
            f"Add tests/formats/v{number}/{pattern}, and a test that opens it: see CONTRIBUTING.md."
        )


def shape(value, place=""):
    """The path of every key, with the type of each leaf that is not null."""
    if isinstance(value, dict):
        return {found for key, each in value.items() for found in shape(each, f"{place}.{key}")}
    if isinstance(value, list):
        return {place}.union(*(shape(each, f"{place}[]") for each in value))
    return {place} if value is None else {place, f"{place}: {type(value).__name__}"}
