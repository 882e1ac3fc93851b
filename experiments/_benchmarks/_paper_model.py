"""The paper's network before pre-training, and its input, for the benchmarks that time it."""

from datamodules.inputs import TokenFile
from datamodules.subwords import load_tokenizer
from experiments._benchmarks._workload import BenchmarkRequest, BenchmarkSettings, data_for
from experiments._networks.launch import resolve_devices
from experiments._networks.models import reader_of
from lightning_modules.nn.initial import Design, initial_model
from lightning_modules.nn.stas import StasNetwork
from stas_core import UserError


def paper_settings(request: BenchmarkRequest, articles: int) -> BenchmarkSettings:
    text = request.settings().text  # the paper's would need stanza's models, and changes no timing
    settings = request.settings({"profile": "paper", "text": text, "data.validation": articles})
    if settings.model.frozen:
        raise UserError("this benchmark times a fine-tuned encoder. Leave model.frozen out.")
    return settings


def load(settings: BenchmarkSettings) -> tuple[StasNetwork, TokenFile, int]:
    """The network on its device, the articles, and the mask's id."""
    reader = reader_of(settings)
    tokens = data_for(settings, "validation").inputs("validation", reader).open()
    design = Design.of(settings.model)
    network = initial_model(design, reader, tokens, settings.seed, vector_head=False)
    network.to(resolve_devices(settings).accelerator)
    return network, tokens, load_tokenizer(reader.encoder).vocabulary.mask
