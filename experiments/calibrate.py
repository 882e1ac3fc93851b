"""Rebuild the term statistics and the constants that expected coverage ships with.

The statistics come from SQuALITY's training split, and the constants from the two validation
splits. sweep.trials applies only to news. Both files go in <output>/calibration. To adopt them,
copy them into summarizers/coverage in a checkout. Another copy of CNN/DailyMail can give other
constants. The shipped files were made by:

  python -m experiments.calibrate data.cnndm=PATH data.fiction=PATH \\
      data.validation=2000 sweep.trials=50
"""

import sys
from collections.abc import Sequence

from experiments.command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    args = Parser("calibrate", __doc__).split(argv)

    from experiments.config.request import Request
    from experiments.config.settings import Settings
    from experiments.runner.calibration import calibrate

    calibrate(Request.parse(Settings, args.settings))


if __name__ == "__main__":
    sys.exit(exit_status(_main))
