"""Jobs spread over workers: the same results, and nothing left behind."""

import json
import os
import signal
import stat
import sys
from contextlib import suppress

import psutil
import pytest
import torch

from experiments.runner import jobs, plan
from experiments.runner.board import Board
from experiments.runner.jobs import Crew
from experiments.runner.workers import worker_environment
from tests.experiments.test_faults import wait_until
from tests.experiments.wandb_kit import logged

# It keeps the script, and starts the array's tasks on this machine. Five-minute ones stay queued.
SBATCH = """
import os, pathlib, re, subprocess, sys
here, script = pathlib.Path(__file__).parent, pathlib.Path(sys.argv[-1]).read_text()
if "--partition=absent" in script:
    sys.exit("sbatch: error: invalid partition specified: absent")
(here / "script").write_text(script)
for task in range(int(re.search(r"--array=0-(\\d+)", script)[1]) + 1):
    names = dict(SLURM_JOB_ID=str(8 + task), SLURM_ARRAY_JOB_ID="7", SLURM_ARRAY_TASK_ID=str(task))
    if "--time=5\\n" not in script:
        with (here / f"log{task}").open("w") as log:
            subprocess.Popen(["bash", "-c", script], env=os.environ | names, stdout=log, stderr=log)
print("Submitted batch job 7")
"""
SRUN = 'while [ "$2" != -u ]; do shift; done; exec "$@"'
SACCT = 'echo "JobID|State|NodeList"; cat "$(dirname "$0")/states" 2>/dev/null; true'
METHODS = """
import os, pathlib, signal, time

def fails(document):
    raise ValueError("no good")

def dies(document):
    os.kill(os.getpid(), signal.SIGKILL)

def stalls(document):
    pathlib.Path(__file__).with_name("stalled").touch()
    time.sleep(600)

def waits_for_the_first_table(document):
    while not pathlib.Path(__file__).parent.joinpath("out/first/results.json").exists():
        time.sleep(0.05)
    return [1.0] * len(document.sentences)
"""


def cached(workspace):
    """Each entry's files, but for a study's journal, which holds times."""
    paths = (path for entry in workspace.entries() for path in entry.iterdir())
    own = (path for path in paths if path.name not in ("manifest.json", "journal.log"))
    return {path.relative_to(workspace.folder): path.read_bytes() for path in own}


def table_of(folder, name, *methods):
    (folder / "mine.py").write_text(METHODS)
    rows = ["lead3", "oracle", *({"id": each, "method": f"mine.py:{each}"} for each in methods)]
    (path := folder / f"{name}.yaml").write_text(json.dumps({"title": name, "rows": rows}))
    return path


def workers_left():
    return [each for each in psutil.Process().children() if "experiments.worker" in each.cmdline()]


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(1)


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    texts = {"srun": SRUN, "sacct": SACCT, "scancel": 'echo "$@" >> "$(dirname "$0")/cancelled"'}
    texts = {name: f"#!/bin/sh\n{text}" for name, text in texts.items()}
    for name, text in (texts | {"sbatch": f"#!{sys.executable}\n{SBATCH}"}).items():
        (folder / name).write_text(text)
        (folder / name).chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


def test_workers_fill_the_cache_with_the_same_bytes(workspace, other, monkeypatch):
    """At a width where a second thread would change the weights."""
    words = ["table2", "rows=msp_ss,uniform_r,pacsum_bert,lead3", "seeds=2", "sweep.trials=3"]
    words += ["model.width=128", "model.decoder_width=64", "trainer.micro_batch_size=5"]
    other.ok("run", *words, "jobs=1")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    assert "Starting 2 workers" in workspace.ok("run", *words, "jobs=2", "wandb.mode=offline").err
    trainings = logged(workspace.folder, job="train")  # by the workers, as they trained
    assert [(run.group, "replayed" in run.tags) for run in trainings] == [("table2", False)] * 4
    assert cached(workspace) == cached(other) and len(cached(other)) > 60
    assert workspace.selections() == other.selections()
    assert workspace.results()["claims"] == other.results()["claims"]
    assert "Starting" not in workspace.ok("run", *words, "jobs=2").err
    assert not workers_left()


def test_a_small_model_does_not_depend_on_the_threads_present(workspace, other, request):
    words = ["model.width=128", "model.decoder_width=64", "trainer.micro_batch_size=5"]
    alone = other.train(*words).read_bytes()
    request.getfixturevalue("two_threads")
    assert workspace.train(*words).read_bytes() == alone and torch.get_num_threads() == 2


@pytest.mark.parametrize(
    ("method", "status", "message"),
    [("fails", 2, "line 5, raised ValueError"), ("dies", 1, "the row dies was killed")],
)
def test_a_failing_job_gives_one_error(workspace, tmp_path, method, status, message):
    tables = table_of(tmp_path, "first"), table_of(tmp_path, "mine", method)
    done = workspace.call("run", *tables, "jobs=2")
    assert method == "dies" or workspace.figures("first")
    [error] = [line for line in done.err.splitlines() if line.startswith("error:")]
    assert done.status == status and message in error and "Traceback" not in done.err
    assert not workers_left()


def test_a_table_is_written_while_the_next_is_worked_on(workspace, tmp_path):
    second = table_of(tmp_path, "second", "waits_for_the_first_table")
    workspace.ok("run", table_of(tmp_path, "first"), second, "jobs=2")
    assert len(workspace.figures("second")) == len(workspace.figures("first")) + 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_the_command_and_finished_work_stays(workspace, tmp_path, number):
    table = table_of(tmp_path, "mine", "stalls")
    process = workspace.start("run", table, "jobs=2", "splits=test", env={"TMPDIR": str(tmp_path)})
    scores = workspace.folder / "cache" / "scores"
    wait_until((tmp_path / "stalled").exists, process)
    wait_until(lambda: len(list(scores.glob("*/manifest.json"))) == 2, process)
    workers = psutil.Process(process.pid).children(recursive=True)
    for each in [*(workers if number == signal.SIGINT else []), process]:  # as a terminal does
        with suppress(psutil.NoSuchProcess):
            each.send_signal(number)
    _, err = process.communicate()  # returns once every process has closed the pipes
    assert workers and "Traceback" not in err and not list(tmp_path.glob("stas-jobs-*"))
    assert (process.returncode, err.count("Interrupted")) in ((130, 1), (-signal.SIGKILL, 0))
    out = workspace.ok("run", table, "rows=lead3,oracle", "splits=test", "--dry-run").out
    assert "Every stage is cached" in out


def test_a_slurm_array_gives_the_same_results(workspace, other, slurm):
    words = ["table1", "rows=lead3,oracle,pacsum_tfidf", "sweep.trials=3"]
    asked = ["slurm.tasks=2", "slurm.partition=short", "slurm.gpus=1", "slurm.options=qos=low"]
    assert "Submitted Slurm job 7" in workspace.ok("run", *words, *asked).err
    other.ok("run", *words)
    assert cached(workspace) == cached(other)
    script = (slurm / "script").read_text()
    for option in ("array=0-1%2", "partition=short", "gpus-per-node=1", "qos=low", "mem=8G"):
        assert f"#SBATCH --{option}\n" in script
    assert all("success" in (slurm / f"log{task}").read_text() for task in (0, 1))


def test_ctrl_c_cancels_the_array(workspace, slurm, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Board, "activities", interrupt)
    done = workspace.call("run", "table1", "rows=lead3,oracle", "slurm.tasks=2", "slurm.minutes=5")
    assert (done.status, (slurm / "cancelled").read_text().split()) == (130, ["7_0", "7_1"])


def test_what_goes_wrong_on_slurm_is_said_once(workspace, slurm, monkeypatch):
    words = ["table1", "rows=lead3,oracle", "slurm.tasks=2"]
    assert "invalid partition" in workspace.refusal("run", *words, "slurm.partition=absent")
    (slurm / "states").write_text("7_0|TIMEOUT|a\n7_1|TIMEOUT|a\n")
    done = workspace.call("run", *words, "slurm.minutes=5")
    assert done.status == 1 and "ended with work left" in done.err
    monkeypatch.setenv("PATH", str(slurm / "absent"))
    assert "not on the PATH" in workspace.refusal("run", *words)


@pytest.mark.parametrize(
    ("words", "gpus", "gigabytes", "crew"),
    [
        ([], 0, 64, Crew(4, has_networks=True)),
        ([], 0, 5, Crew(3, has_networks=True)),
        ([], 2, 64, Crew(2, gpus=2, has_networks=True)),
        ([], 1, 64, Crew()),
        (["jobs=3"], 1, 1, Crew(3, gpus=1, has_networks=True)),
        (["jobs=1"], 2, 64, Crew()),
        (["trainer.devices=2"], 0, 64, Crew()),
        (["pacsum.frozen=false", "rows=pacsum_bert,lead3"], 2, 64, Crew()),
        (["rows=lead3,oracle"], 2, 64, Crew(2)),
        (["data.train=9", "data.validation=9", "data.test=9"], 0, 64, Crew()),
        (["slurm.tasks=99"], 0, 1, Crew(6, on_slurm=True, has_networks=True)),
    ],
)
def test_the_number_of_workers(
    workspace, on_corpus, tiny_bert, monkeypatch, words, gpus, gigabytes, crew
):
    """On four cores, for Table 2's six jobs."""
    monkeypatch.setattr(jobs, "default_cores", lambda: 4)
    monkeypatch.setattr(jobs, "usable_memory", lambda: gigabytes * 10**9)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr("lightning_modules.devices.gpu_fault", lambda: None)
    crews = []
    monkeypatch.setattr(plan.Plan, "announce", lambda _, dry_run, crew: crews.append(crew()))
    sizes = [
        "data.test=5000",
        "trainer.accelerator=auto",
        *(f"pacsum.{name}={tiny_bert}" for name in ("bert", "roberta")),
    ]
    workspace.ok("run", "table2", *on_corpus(), *sizes, *words, "--dry-run")
    assert crews == [crew]


def test_each_worker_sees_one_of_the_commands_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,2")
    assert [worker_environment(n, 2)["CUDA_VISIBLE_DEVICES"] for n in range(3)] == ["5", "2", "5"]


def test_an_estimate_counts_the_workers_and_joins_the_seeds(workspace):
    out = workspace.ok("run", "table2", "rows=msp", "seeds=3", "jobs=2", "--dry-run").out
    assert out.count("Train MSP") == out.count("Train MSP, 3 seeds: 4 steps") == 1
    assert "Shared among 2 workers" in out and not workspace.entries()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["jobs=2", "trainer.devices=2"], "uses one device"),
        (["jobs=2", "slurm.tasks=2"], "Leave jobs out"),
        (["slurm.gpus=1"], "need slurm.tasks"),
        (["slurm.tasks=2", "trainer.launcher=srun"], "needs no launcher"),
    ],
)
def test_settings_that_cannot_go_together(workspace, words, message):
    assert message in workspace.refusal("run", "table2", *words)


def test_only_run_takes_a_slurm_array(workspace, tmp_path):
    for command in ("train", "calibrate"):
        assert "submit the command itself" in workspace.refusal(command, "slurm.tasks=2")
    (text := tmp_path / "text.txt").write_text("The ferry stops. A bridge opens.")
    assert "Leave slurm.tasks out" in workspace.refusal("summarize", text, "slurm.tasks=2")
    assert "Leave jobs out" in workspace.refusal("summarize", text, "jobs=2")
