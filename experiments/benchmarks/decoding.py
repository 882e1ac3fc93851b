"""Our beam search beside `generate` of Transformers, on decoders with the same weights."""

from typing import Any

import torch
from torch import Tensor

from datamodules.vocabularies import PAD, START, STOP
from experiments.benchmarks.contest import Comparison, Stopwatch, take_turns
from experiments.benchmarks.workload import BenchmarkRequest, BenchmarkSettings
from experiments.training.launch import resolve_devices
from lightning_modules.card import Stack
from lightning_modules.nn.beam import Search, beam_search
from lightning_modules.nn.layers import sinusoids
from lightning_modules.nn.transformer import Decoder, Embedding

# Each decoder's layers, its vocabulary, the length of a source and the articles in a batch.
SIZES = {
    "BertSumAbs's published decoder": (Stack(6, 768, 2048, 8), 30_522, 512, 4),
    "a small decoder": (Stack(2, 128, 256, 4), 6_000, 192, 32),
}
_WIDTH = 5
_THEIR_NAMES = {
    "attention.": "self_attn.",
    "source.": "encoder_attn.",
    "query": "q_proj",
    "key": "k_proj",
    "value": "v_proj",
    "output": "out_proj",
    "expand": "fc1",
    "contract": "fc2",
    "norms.0": "self_attn_layer_norm",
    "norms.1": "encoder_attn_layer_norm",
    "norms.2": "final_layer_norm",
}


def measure_beam(request: BenchmarkRequest) -> list[Comparison]:
    settings, comparisons = request.settings, []
    for name, size in SIZES.items():
        contenders = {"ours": (settings, size, False), "generate": (settings, size, True)}
        (ours, texts), (peer, theirs) = take_turns(settings.size.rounds, _decode, contenders)
        same = sum(a == b for a, b in zip(texts, theirs, strict=True))
        peer.note = f"the same text as ours for {same} of {len(texts)} articles"
        title = f"Beam search of width {_WIDTH} with {name}, {settings.size.tokens} tokens a text"
        comparisons.append(Comparison(title, [ours, peer]))
    return comparisons


@torch.no_grad()
def _decode(
    clock: Stopwatch, settings: BenchmarkSettings, size: tuple[Stack, int, int, int], is_peer: bool
) -> list[list[int]]:
    """Both write every token, so they do the same work. Encoding the sources is left out."""
    stack, tokens, source, articles = size
    device = torch.device(resolve_devices(settings).accelerator)
    torch.manual_seed(settings.seed)
    decoder = Decoder(Embedding(tokens, stack.width, 1.0, 1.0), stack, 0.0)
    torch.nn.init.normal_(decoder.embedding.weight, std=0.05)
    memory = torch.randn(articles, source, stack.width).to(device)
    real = torch.ones(articles, source, dtype=torch.bool, device=device)
    peer = _pegasus(decoder, stack, settings.size.tokens + 2).to(device) if is_peer else None
    decoder.to(device).eval()

    def write(length: int) -> list[list[int]]:
        if peer is not None:
            return _generate(peer, memory, real, length)
        search = Search(START, STOP, _WIDTH, length, length)
        return beam_search(decoder.reading(memory, real), articles, search, device)

    write(2)  # warms up
    with clock.running():
        return write(settings.size.tokens)


def _pegasus(decoder: Decoder, stack: Stack, positions: int) -> Any:
    """Its decoder is built as ours is: pre-norm, with sinusoids and a tied output layer."""
    from transformers import PegasusConfig, PegasusForConditionalGeneration

    config = PegasusConfig(
        vocab_size=decoder.embedding.num_embeddings,
        max_position_embeddings=positions,
        d_model=stack.width,
        encoder_layers=0,
        decoder_layers=stack.layers,
        decoder_ffn_dim=stack.feed_forward,
        decoder_attention_heads=stack.heads,
        forced_eos_token_id=None,
    )
    weights = {
        "embed_tokens.weight": decoder.embedding.weight,
        "embed_positions.weight": sinusoids(torch.arange(positions), stack.width),
        **decoder.norm.state_dict(prefix="layer_norm."),
    }
    for name, value in decoder.layers.state_dict(prefix="layers.").items():
        for ours, theirs in _THEIR_NAMES.items():
            name = name.replace(ours, theirs)
        weights[name] = value
    model = PegasusForConditionalGeneration(config)
    model.model.decoder.load_state_dict(weights)
    return model.eval()


def _generate(model: Any, memory: Tensor, real: Tensor, length: int) -> list[list[int]]:
    from transformers.modeling_outputs import BaseModelOutput

    texts = model.generate(
        encoder_outputs=BaseModelOutput(memory),
        attention_mask=real.long(),
        num_beams=_WIDTH,
        min_new_tokens=length,
        max_new_tokens=length,
        decoder_start_token_id=START,
        eos_token_id=STOP,
        pad_token_id=PAD,
    )
    return texts[:, 1:].tolist()
