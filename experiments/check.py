"""See what this machine can run. It needs no network and no corpus.

On each device, every trained system is built at its published size. It takes a few training steps
and summarizes a few articles, which gives its speed, its peak memory and the projected time of its
whole recipe. On a GPU its gradient and its scores are also compared with the CPU's.

The articles are invented and the weights are random, so nothing here measures quality.

systems (default: all):
  stas  pacsum_bert  pacsum_roberta  textrank_skipthought
  refresh  ptr_gen  bertsum_ext  bertsum_abs  adv_rf  ted

settings:
  accelerator=auto|cpu|cuda|mps   auto is the first GPU, if there is one, and the CPU
  precision=auto|32-true|bf16-mixed|16-mixed   as trainer.precision (default: auto)
  micro_batch_size=N   examples in one pass (default: the recipe's, or an eighth of that on a CPU)
  profile=paper|laptop|quick   whose recipes to try (default: paper)
  format=text|json
"""

import sys
from collections.abc import Sequence

from experiments.command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    args = Parser("check", __doc__, "[SYSTEM ...]").split(argv)

    from experiments.checking.command import check

    check(args.operands, args.settings)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
