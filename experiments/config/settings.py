"""Every setting and its type. docs/settings.md explains them; a profile fills in each MISSING."""

import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from omegaconf import MISSING

from datamodules.subwords import HASHING
from datamodules.text.genre import Genre
from experiments.config.values import Written, bounded, input_path, keys
from lightning_modules.recipes import Precision
from stas_core import UserError
from stas_core.files import user_path
from stas_core.settings import flatten
from summarizers.fiction.constants import Constants

Profile = Literal["quick", "laptop", "paper"]
SelectorName = Literal["greedy", "backtracking", "beam"]
ScorerName = Literal[
    "textrank",
    "noun_adjective",
    "verb",
    "kmeans",
    "kmeans_angular",
    "svr",
    "multinomial_nb",
    "ensemble",
]
_LARGEST_SEED = 2**31 - 1
_MOST_SEEDS, _MOST_PROCESSES = 1000, 4096
_LEAST_SHARE = 0.0001
_ARTIFACTS = ("results", "checkpoints")


@dataclass
class DataSettings:
    cnndm: str | None = input_path()
    nyt: str | None = input_path()
    fiction: str | None = input_path()
    brown: str | None = input_path()
    own: str | None = input_path()
    text_column: str | None = None
    summary_column: str | None = None
    id_column: str | None = None
    split_column: str | None = None
    summary_list: Literal["auto", "sentences", "references"] = "auto"
    validation_share: float | None = bounded(None, 0.001, 0.99)
    test_share: float | None = bounded(None, 0.001, 0.99)
    bundled: bool = False
    train: int | Literal["all"] = bounded(MISSING, 1)
    validation: int | Literal["all"] = bounded(MISSING, 1)
    test: int | Literal["all"] = bounded(MISSING, 1)
    seed: int = bounded(0, 0, _LARGEST_SEED)
    ptb: bool = MISSING
    skip_bylines: bool = MISSING


@dataclass
class ModelSettings:
    encoder: str = MISSING
    encoder_layers: int | None = bounded(None, 1)
    frozen: bool = MISSING
    width: int | None = bounded(MISSING, 4)
    layers: int = bounded(MISSING, 1)
    heads: int | None = bounded(None, 1)
    feed_forward_ratio: int = bounded(MISSING, 1)
    decoder_width: int | None = bounded(MISSING, 4)
    decoder_layers: int = bounded(MISSING, 1)
    adaptive_softmax: bool = MISSING
    dropout: float = bounded(MISSING, 0, 0.9)
    init: Literal["authors", "local"] = "authors"
    content_scale: float = bounded(1.0, 0)
    pointer_repeats: bool = True
    shuffling: bool = True
    sentence_positions: bool = True
    restart_positions: bool = False
    sentence_tokens: int = bounded(55, 2)
    sentences: int = bounded(30, 1)
    document_tokens: int = bounded(512, 4)


# The first release's model had no such settings, and was built as these values say.
FIRST_MODEL = {
    name: getattr(ModelSettings, name) for name in ("init", "content_scale", "pointer_repeats")
}


@dataclass
class LossSettings:
    msp: float = bounded(MISSING, 0)
    shuffling: float = bounded(MISSING, 0)
    vector: float = bounded(MISSING, 0)


@dataclass
class OptimSettings:
    token_lr: float = bounded(MISSING, 0)
    sentence_lr: float = bounded(MISSING, 0)
    decoder_lr: float = bounded(MISSING, 0)
    warmup: int = bounded(MISSING, 1)
    weight_decay: float = bounded(0.01, 0)
    clip: float = bounded(25.0, 0)


@dataclass
class TrainerSettings:
    max_steps: int = bounded(MISSING, 1)
    batch_size: int = bounded(MISSING, 1)
    micro_batch_size: int = bounded(MISSING, 1)
    precision: Precision = "auto"
    accelerator: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    devices: int | Literal["auto"] = bounded("auto", 1)
    num_nodes: int = bounded(1, 1)
    launcher: str | None = None
    workers: int = bounded(0, 0, _MOST_PROCESSES)
    compile: bool = False
    deterministic: bool = False
    checkpoint_every: int | None = bounded(MISSING, 1)
    checkpoint_minutes: float = bounded(20.0, 0.001)
    fit_micro_batch: bool = False

    def __post_init__(self) -> None:
        try:
            shlex.split(self.launcher or "")
        except ValueError:
            raise UserError(
                "trainer.launcher has a quote that is never closed. Close it."
            ) from None

    @property
    def is_distributed(self) -> bool:
        """Whether the user asked for several processes to share each training."""
        return self.launcher is not None or self.devices not in ("auto", 1)


@dataclass
class ValidateSettings:
    every: int = bounded(MISSING, 0)
    documents: int | Literal["all"] = bounded("all", 1)
    attention: Literal["masked", "unmasked"] = "masked"
    blocking: bool = True


@dataclass
class ScaleSettings:
    share: float = 1.0  # of the training sample and of the schedule, for one STAS
    sizes: list[float] = field(default_factory=lambda: [0.1, 0.3, 1.0])  # the shares of `scale`

    def __post_init__(self) -> None:
        for key, shares in {"share": [self.share], "sizes": self.sizes}.items():
            for share in (share for share in shares if not _LEAST_SHARE <= share <= 1):
                raise UserError(
                    f"scale.{key} cannot be {share:g}. Give a share of the training articles, from "
                    f"{_LEAST_SHARE} to 1, such as 0.1 for a tenth. data.train sets their number."
                )


@dataclass
class RankSettings:
    gamma1: float | None = bounded(None, 0)
    gamma2: float | None = bounded(None, 0)
    iterations: int | Literal["converged"] | None = bounded(None, 1)
    temperature: float | None = None
    attention: Literal["masked", "unmasked"] = "masked"
    direction: Literal["ji", "ij"] = "ji"
    prior: Literal["recovery", "uniform"] = "recovery"
    layers: Literal["all", "last"] = "all"
    copy: bool = False
    blocking: bool = True
    precision: Precision = "auto"


@dataclass
class SweepSettings:
    trials: int = bounded(MISSING, 0)
    metric: Literal["rouge1", "rouge2", "rougeL", "mean"] = "rouge1"
    temperatures: list[float] = field(default_factory=lambda: [1.0])
    max_tied: float = bounded(MISSING, 0, 1)


@dataclass
class PacSumSettings:
    bert: str = MISSING
    roberta: str = MISSING
    roberta_layers: int | None = bounded(None, 1)
    roberta_articles: int | Literal["all"] = bounded("all", 1)
    frozen: bool = MISSING
    steps: int = bounded(MISSING, 1)
    batch_size: int = bounded(MISSING, 1)
    micro_batch_size: int = bounded(MISSING, 1)
    lr: float = bounded(MISSING, 0)


@dataclass
class SkipThoughtSettings:
    width: int = bounded(MISSING, 4)
    word_width: int = bounded(MISSING, 1)
    steps: int = bounded(MISSING, 1)
    batch_size: int = bounded(MISSING, 1)
    micro_batch_size: int = bounded(MISSING, 1)
    lr: float = bounded(MISSING, 0)


@dataclass(frozen=True)
class FictionSettings(Constants):
    selector: SelectorName = "greedy"  # for every scorer's row
    scorer: ScorerName = "ensemble"  # for every selector's row
    stas: bool = True


@dataclass
class WandbSettings:
    mode: Literal["offline", "online", "disabled"] = "offline"
    project: str = "stas-suite"
    entity: str | None = None
    artifacts: list[str] = field(default_factory=list)
    text: bool = False
    timeout: int = bounded(30, 1)

    def __post_init__(self) -> None:
        for name in self.artifacts:
            if name not in _ARTIFACTS:
                raise UserError(
                    f"wandb.artifacts cannot hold '{name}'. Give results, checkpoints or "
                    "results,checkpoints."
                )


@dataclass
class SlurmSettings:
    tasks: int | None = bounded(None, 1)  # that run at once. None: no Slurm
    partition: str | None = None
    minutes: int = bounded(240, 5)
    cpus: int = bounded(1, 1)
    gpus: int = bounded(0, 0)
    memory_gb: int = bounded(8, 1)
    options: list[str] = field(default_factory=list)  # sbatch's others, each as NAME=VALUE or NAME


@dataclass
class Settings:
    profile: Profile = "quick"
    dataset: Literal["cnndm", "nyt", "fiction", "own"] = "cnndm"
    seed: int = bounded(1, 0, _LARGEST_SEED)
    seeds: int = bounded(MISSING, 1, _MOST_SEEDS)
    rows: list[str] | None = None
    splits: list[str] = field(default_factory=lambda: ["validation", "test"])
    output: str = "runs"
    cache: str | None = None
    checkpoint: str | None = input_path()
    systems: list[str] = field(default_factory=list, metadata={"is_input_path": True})
    quoted: bool = True
    examples: int = bounded(4, 1)
    figures: bool = True
    text: Literal["builtin", "stanza"] = MISSING
    long: Literal["truncate", "windows"] = "truncate"
    rouge: Literal["exact", "rouge-score", "perl"] = "exact"
    jobs: int | Literal["auto"] = bounded("auto", 1, _MOST_PROCESSES)
    data: DataSettings = field(default_factory=DataSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    loss: LossSettings = field(default_factory=LossSettings)
    optim: OptimSettings = field(default_factory=OptimSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    validate: ValidateSettings = field(default_factory=ValidateSettings)
    scale: ScaleSettings = field(default_factory=ScaleSettings)
    rank: RankSettings = field(default_factory=RankSettings)
    sweep: SweepSettings = field(default_factory=SweepSettings)
    pacsum: PacSumSettings = field(default_factory=PacSumSettings)
    skipthought: SkipThoughtSettings = field(default_factory=SkipThoughtSettings)
    fiction: FictionSettings = field(default_factory=FictionSettings)
    wandb: WandbSettings = field(default_factory=WandbSettings)
    slurm: SlurmSettings = field(default_factory=SlurmSettings)
    options: dict[str, Written] = field(default_factory=dict)  # by row, a method's own

    def flat(self) -> dict[str, Any]:
        """By dotted key, without what one command adds, such as a database's password."""
        values = flatten(asdict(self))
        return {key: values[key] for key in keys(Settings)}

    @property
    def corpus_genre(self) -> Genre:
        return "fiction" if self.dataset == "fiction" else "news"

    @property
    def output_folder(self) -> Path:
        return user_path(self.output)

    @property
    def cache_folder(self) -> Path:
        return user_path(self.cache) if self.cache else self.output_folder / "cache"


def check_together(settings: Settings) -> None:
    """Refuse settings that are each valid, and cannot go together."""
    model, pacsum, rank = settings.model, settings.pacsum, settings.rank
    refusals = {
        "splits must name validation, test or both, as in splits=validation,test.": (
            not settings.splits or not set(settings.splits) <= {"validation", "test"}
        ),
        f"seed + seeds would pass the largest seed, {_LARGEST_SEED}. Lower seed.": (
            settings.seed + settings.seeds - 1 > _LARGEST_SEED
        ),
        "rank.temperature must be above 0. Raise it, or leave it out to have it tuned.": (
            rank.temperature is not None and rank.temperature <= 0
        ),
        "sweep.temperatures must be one or more numbers above 0, as in sweep.temperatures=1,2.": (
            min(settings.sweep.temperatures, default=0) <= 0
        ),
        "rank.gamma1 and rank.gamma2 are both 0, which ranks nothing. Raise one of them.": (
            rank.gamma1 == rank.gamma2 == 0
        ),
        "model.heads must divide model.width. Change it, or leave it out.": (
            model.heads and not settings.checkpoint and (model.width or 0) % model.heads
        ),
        "trainer.fit_micro_batch is for a STAS that fine-tunes its encoder. Set it to false.": (
            settings.trainer.fit_micro_batch and model.frozen
        ),
        "loss.vector needs a frozen encoder's vectors. Set loss.vector=0 or model.frozen=true.": (
            settings.loss.vector > 0 and not model.frozen
        ),
        "model.encoder=hashing has no weights to fine-tune. Set model.frozen=true.": (
            model.encoder == HASHING and not model.frozen
        ),
        "hashing has no weights for PacSum to fine-tune. Set pacsum.frozen=true.": (
            HASHING in (pacsum.bert, pacsum.roberta) and not pacsum.frozen
        ),
        "a sentence and its two markers must fit in model.document_tokens. Raise that, or lower "
        "model.sentence_tokens.": model.sentence_tokens + 2 > model.document_tokens,
        "several nodes need a launcher. Set trainer.launcher=srun, or trainer.num_nodes=1.": (
            settings.trainer.num_nodes > 1 and not settings.trainer.launcher
        ),
        "the slurm settings need slurm.tasks, the number of tasks that may run at once.": (
            settings.slurm.tasks is None and settings.slurm != SlurmSettings()
        ),
        "each task of slurm.tasks has one node, and needs no launcher. Leave out slurm.tasks or "
        "trainer.launcher.": settings.slurm.tasks and settings.trainer.launcher,
        "with slurm.tasks, the tasks are the workers. Leave jobs out.": (
            settings.slurm.tasks and settings.jobs != "auto"
        ),
        "each of several jobs has one device. Leave out jobs, or trainer.devices and "
        "trainer.launcher.": settings.jobs not in ("auto", 1) and settings.trainer.is_distributed,
        "data.bundled=true takes the place of a corpus. Leave out its path, and dataset=nyt.": (
            settings.data.bundled
            and (settings.dataset == "nyt" or getattr(settings.data, settings.dataset))
        ),
    }
    for message, is_wrong in refusals.items():
        if is_wrong:
            raise UserError(message)
