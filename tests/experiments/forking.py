"""A training to kill, without the seconds that a fresh process spends importing Lightning."""

import multiprocessing
import os
import sys
import threading

import torch
from tqdm import tqdm

from experiments.command import exit_status
from experiments.train import _main


def start_training(workspace, *words):
    """As `workspace.start("train", *words)`, but only for a process that a signal ends outright.

    A fork skips Python's own shutdown, and shares the hash seed of the tests.
    """
    if sys.platform != "linux" or torch.accelerator.is_available():  # autograd would refuse a fork
        return workspace.start("train", *words)
    return _Fork(workspace.words(*words))


class _Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, words):
        (self._out, out), (self._err, err) = os.pipe(), os.pipe()
        context = multiprocessing.get_context("fork")
        self._process = context.Process(target=_train, args=(words, out, err), daemon=True)
        self._process.start()
        self.pid, self.returncode = self._process.pid, None
        os.close(out)
        os.close(err)

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def communicate(self):
        with os.fdopen(self._out) as out, os.fdopen(self._err) as err:
            errors, output = err.read(), out.read()
        self._process.join()
        self.returncode = self._process.exitcode
        return output, errors


def _train(words, out, err):
    os.dup2(out, 1)
    os.dup2(err, 2)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1) for number in (1, 2))
    tqdm.set_lock(threading.RLock())  # the inherited lock is shared, and a kill could leave it held
    sys.exit(exit_status(lambda: _main(words)))
