import json
import multiprocessing
import os
import signal
import subprocess
import sys
from dataclasses import asdict

import optuna
import pytest

from stas_core import RunError, UserError
from sweeps.objective import Outcome
from sweeps.searches import stas_search
from sweeps.storage import Ledger, _Journal
from sweeps.study import run_study

SEARCH = stas_search({"iterations": 2})  # a grid of 6
FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def hill(params):
    return Outcome(-((params.get("gamma1", 0) - 0.4) ** 2), 0.0)


def run(storage, objective=hill, search=SEARCH, **options):
    options = {"trials": 16, "seed": 1, "name": "study"} | options
    return run_study(objective, search, storage=storage, **options)


def start(function, *arguments):
    process = FORK.Process(target=function, args=arguments, daemon=True)
    process.start()
    return process


def exit_code(process):
    process.join(60)
    return process.exitcode


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "new folder" / "study.log"


@pytest.fixture(params=["journal", "sqlite"])
def storage(request, journal, tmp_path):
    return journal if request.param == "journal" else f"sqlite:///{tmp_path}/study.db"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return run(tmp_path_factory.mktemp("unbroken") / "study.log")


def test_grid_comes_first_and_tpe_finds_the_peak(journal, capfd, recwarn):
    result = run(journal, trials=40)
    assert [trial.number for trial in result.trials] == list(range(40))
    assert [trial.params for trial in result.trials[:6]] == SEARCH.grid
    assert result.best.params["gamma1"] == pytest.approx(0.4, abs=0.02)
    near = [abs(trial.params["gamma1"] - 0.4) < 0.1 for trial in result.trials[20:]]
    assert sum(near) >= 10  # 4 by chance
    assert json.loads(json.dumps(asdict(result))) == asdict(result)
    assert "[I " not in capfd.readouterr().err
    assert not recwarn


@pytest.mark.parametrize("trials", [0, 3])
def test_the_whole_grid_runs_however_few_the_trials(journal, trials):
    search = stas_search({})
    result = run(journal, search=search, trials=trials)
    assert [trial.params for trial in result.trials] == search.grid


def test_nothing_to_tune_is_one_trial(storage):
    result = run(storage, search=stas_search({"gamma2": 0}))
    assert [trial.params for trial in result.trials] == [{}]


def test_a_small_space_is_tried_once_over(journal):
    search = stas_search({}, custom={"gamma1": "0.3,0.4,0.8", "iterations": "2..6"})
    result = run(journal, search=search, trials=100)
    tried = sorted((trial.params["gamma1"], trial.params["iterations"]) for trial in result.trials)
    assert tried == [(gamma1, n) for gamma1 in (0.3, 0.4, 0.8) for n in range(2, 7)]


def test_the_seed_decides_the_trials(journal, unbroken):
    assert run(journal) == unbroken
    assert run(journal, seed=2, name="other").trials[6:] != unbroken.trials[6:]


def test_trials_is_a_total(storage, unbroken):
    run(storage, trials=12)
    assert run(storage) == unbroken
    assert run(storage, lambda params: pytest.fail("nothing was left to score")) == unbroken


def test_a_tied_trial_cannot_win_and_equals_go_to_the_earliest(journal):
    outcomes = {0.8: (50, 0.011), 0.84: (40, 0.01), 0.88: (40, 0)}
    result = run(journal, lambda p: Outcome(*outcomes.get(p["gamma1"], (30, 0))), trials=0)
    assert result.best.params == {"gamma1": 0.84}


def test_if_all_are_tied_the_least_tied_wins_with_a_notice(journal, capsys):
    result = run(journal, lambda p: Outcome(p["gamma1"], 0.02 + p["gamma1"] / 2))
    assert result.best.params == {"gamma1": 0}
    assert "least tied (2.0%)" in capsys.readouterr().err


def test_tpe_is_not_drawn_to_tied_trials(journal):
    result = run(journal, lambda p: Outcome(9, 1) if p["gamma1"] > 0.7 else hill(p), trials=40)
    assert sum(trial.tied for trial in result.trials[20:]) <= 5


@pytest.mark.parametrize("survived", [3, 13])
def test_killed_in_a_trial_resumes_to_the_same_trials(storage, unbroken, survived):
    calls = iter(range(survived))
    killed = start(run, storage, lambda p: die() if next(calls, None) is None else hill(p))
    assert exit_code(killed) == -signal.SIGKILL
    assert run(storage) == unbroken


def test_killed_while_writing_leaves_a_lock_and_half_a_line(journal, unbroken):
    def die_writing():
        run(journal, trials=12)
        with _Journal(journal)._guard:
            with journal.open("ab") as file:
                file.write(b'{"op_code":4,"wor')
            die()

    assert exit_code(start(die_writing)) == -signal.SIGKILL
    assert journal.with_suffix(".log.flock").exists()
    journal.with_suffix(".log.lock").symlink_to(journal)  # as Optuna's own tools leave it
    assert run(journal) == unbroken
    assert all(json.loads(line) for line in journal.read_bytes().splitlines())


def test_a_journal_cut_anywhere_resumes_to_the_same_trials(journal, unbroken):
    run(journal)
    whole = journal.read_bytes()
    ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    for cut in [4, ends[0] + 1, ends[1] - 9, *ends[-7:-4], *(end + 1 for end in ends[-7:-4])]:
        journal.write_bytes(whole[:cut])
        assert run(journal) == unbroken


def test_two_workers_share_the_work(storage):
    search = stas_search({})
    barrier, results = FORK.Barrier(2, timeout=30), FORK.SimpleQueue()

    def work():
        scored = []

        def objective(params):
            scored.append(params)
            if len(scored) <= 10:
                barrier.wait()  # so that neither can run the study alone
            return hill(params)

        barrier.wait()
        results.put((run(storage, objective, search, trials=36), scored))

    workers = [start(work), start(work)]
    assert [exit_code(worker) for worker in workers] == [0, 0]
    (first, by_first), (second, by_second) = results.get(), results.get()
    for result in first, second:
        assert all(any(t.params == point for t in result.trials) for point in search.grid)
        assert all(trial.value == hill(trial.params).value for trial in result.trials)
        assert 36 <= len(result.trials) <= 39
    assert len(by_first) + len(by_second) <= 36 + 7  # joining and leaving repeat a few


def test_of_two_workers_with_one_idea_the_second_gives_way(storage, monkeypatch):
    claim, scored = Ledger.claim, []

    def claim_just_after_a_rival(ledger, params, distributions):
        monkeypatch.undo()
        ledger.finish(claim(ledger, params, distributions), hill(params))
        return claim(ledger, params, distributions)

    monkeypatch.setattr(Ledger, "claim", claim_just_after_a_rival)
    result = run(storage, lambda params: scored.append(params) or hill(params), trials=0)
    assert (len(result.trials), len(scored)) == (6, 5)
    assert SEARCH.grid[0] not in scored


def test_a_worker_does_not_leave_without_a_slower_workers_grid_point(storage):
    go, is_stuck, release = FORK.Event(), FORK.Event(), FORK.Event()

    def peak(params):
        return Outcome(float(params["gamma1"] == 0.84), 0.0)

    def slow(params):
        if params["gamma1"] == 0.84:
            is_stuck.set()
            release.wait(30)
        return peak(params)

    def quick(params):
        go.set()
        assert is_stuck.wait(30)
        return peak(params)

    worker = start(lambda: go.wait(30) and run(storage, slow, trials=0))
    result = run(storage, quick, trials=0)
    release.set()
    assert [trial.params for trial in result.trials] == SEARCH.grid
    assert result.best.params == {"gamma1": 0.84}
    assert exit_code(worker) == 0


def test_another_search_or_objective_is_refused(storage):
    run(storage, trials=0, identity={"metric": "rouge1", "shards": (1, 2)})
    run(storage, trials=0, identity={"shards": (1, 2), "metric": "rouge1"})
    with pytest.raises(UserError, match="'study' has another objective"):
        run(storage, identity={"metric": "rouge2"})
    with pytest.raises(UserError, match="another search space"):
        run(storage, search=stas_search({}), identity={"metric": "rouge1", "shards": (1, 2)})


def test_optuna_reads_our_study_and_we_leave_others_alone(tmp_path):
    url = f"sqlite:///{tmp_path}/study.db"
    best = run(url, trials=0).best
    assert optuna.load_study(study_name="study", storage=url).best_params == best.params
    theirs = optuna.create_study(study_name="theirs", storage=url)
    theirs.optimize(lambda trial: trial.suggest_float("gamma1", 0, 1), n_trials=1)
    with pytest.raises(UserError, match="'theirs' has another"):
        run(url, name="theirs")
    assert (len(theirs.trials), theirs.user_attrs) == (1, {})


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("nonsense://ann:secret@/db", "not a valid database URL"),
        ("://", "not a valid database URL"),
        ("postgresql+pg8000://ann:secret@/db", "needs pg8000"),
        ("sqlite:///{folder}/absent/study.db", "unable to open"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
        ("{folder}/notes.txt", "not an Optuna journal"),
        ("{folder}", "not an Optuna journal"),
        ("{folder}/damaged.log", "damaged"),
    ],
)
def test_bad_storage(tmp_path, monkeypatch, place, message):
    monkeypatch.setitem(sys.modules, "pg8000", None)
    (tmp_path / "notes.txt").write_text("my only copy")
    (tmp_path / "damaged.log").write_text('{"op_code":\n{"op_code":\n')
    with pytest.raises(UserError, match=message) as error:
        run(place.format(folder=tmp_path))
    assert "secret" not in str(error.value)
    assert (tmp_path / "notes.txt").read_text() == "my only copy"


@pytest.mark.parametrize("options", [{"trials": -1}, {"max_tied": 2}, {"max_tied": float("nan")}])
def test_bad_settings(journal, options):
    with pytest.raises(UserError):
        run(journal, **options)


def test_a_score_that_is_not_finite_stops_the_study(journal):
    with pytest.raises(RunError, match="nan"):
        run(journal, lambda params: Outcome(float("nan"), 0))


def test_importing_does_not_load_optuna():
    code = "import sys, sweeps.study; sys.exit('optuna' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
