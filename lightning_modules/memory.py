"""How many articles a GPU can train STAS on at once. It is worked out, and not tried."""

import math
from typing import Any

import torch

from lightning_modules.devices import Devices

_USABLE = 0.8  # of the memory. The rest is for CUDA itself, and for gaps between tensors
_BYTES_A_PARAMETER = 22  # weights, gradients, Adam's two moments, DDP's buckets and a 16-bit copy
# What the backward pass keeps: for each token and unit of a layer's width, and for each logit.
_BYTES_A_UNIT, _BYTES_A_LOGIT = {True: 48, False: 72}, 14  # by whether the precision is mixed
_MOST_MASKED_SHARE = 0.25  # of a micro-batch's tokens. 15% of sentences are, and some are long


def article_bytes(module: Any, is_mixed: bool) -> float:
    """For an article of the greatest length, which is encoded again if it is also shuffled."""
    architecture, limits = module.model.architecture, module.reader.limits
    masked, passes = _MOST_MASKED_SHARE * limits.document_tokens, 1 + module.hparams["shuffling"]
    rows = [
        (architecture.token_encoder, passes * limits.document_tokens),
        (architecture.sentence_encoder, passes * limits.sentences),
        (architecture.sentence_decoder, masked),
        (architecture.pointer_decoder, limits.sentences * (2 + limits.sentences / 16)),
    ]
    units = sum(stack.layers * stack.width * count for stack, count in rows if stack)
    return _BYTES_A_UNIT[is_mixed] * units + _BYTES_A_LOGIT * masked * architecture.vocabulary_size


def gpu_bytes() -> int:
    """The total memory of this machine's smallest GPU."""
    return min(
        torch.cuda.get_device_properties(i).total_memory for i in range(torch.cuda.device_count())
    )


def fitting_micro_batch(
    module: Any, memory: int, devices: Devices, precision: str, batch_size: int
) -> int:
    """A power of two, unless the device's whole share of an update fits."""
    room = _USABLE * memory - _BYTES_A_PARAMETER * module.model.parameter_count
    fits = max(1, room / article_bytes(module, devices.precision(precision) != "32-true"))
    return min(2 ** int(math.log2(fits)), math.ceil(batch_size / devices.count))
