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
from sweeps.objective import Outcome, TrialFailed
from sweeps.searches import stas_search
from sweeps.space import Choices, FloatRange, Search, search_around
from sweeps.storage import Ledger, _Journal, open_storage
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
    assert "fewest ties (2.0%)" in capsys.readouterr().err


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
    code = "import sys, sweeps.searches, sweeps.study; sys.exit('optuna' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("low", "high"), [(-1.0, 0.0), (-2.0, -1.0), (-1e9, 1e-300)])
def test_a_range_below_0_is_searched(journal, low, high):
    result = run(journal, search=Search({}, {"x": FloatRange(low, high)}, []), trials=3)
    assert len({t.params["x"] for t in result.trials if low <= t.params["x"] <= high}) == 3


def test_true_and_1_are_two_choices(storage):
    values, seen = (1, True, 0, False, None, "true"), []
    search = search_around({"x": True}, {"x": Choices(values)})
    result = run(storage, lambda p: seen.append(p["x"]) or Outcome(p["x"] is False, 0), search)
    assert seen[0] is True and result.best.params["x"] is False
    assert sorted(map(repr, seen)) == sorted(map(repr, values))
    assert repr([trial.params["x"] for trial in result.trials]) == repr(seen)


def test_a_whole_default_in_a_range_of_floats_is_a_float_as_on_resuming(journal):
    seen, search = [], search_around({"x": 1}, {"x": FloatRange(0.0, 2.0)})
    run(journal, lambda params: seen.append(params) or hill(params), search, trials=1)
    assert repr(seen) == "[{'x': 1.0}]"


class Trainings:
    """An objective whose trial i follows `curves[i]`: values, (value, tied) pairs or errors."""

    def __init__(self, *curves):
        self.curves, self.rungs, self.closed = curves, [0] * len(curves), []
        indices = range(len(curves))
        self.search = Search({}, {"i": Choices(tuple(indices))}, [{"i": i} for i in indices])
        self._generators = []  # held, so that only the study can close them

    def __call__(self, params):
        self._generators.append(self._train(params["i"]))
        return self._generators[-1]

    def _train(self, i):
        try:
            for rung, point in enumerate(self.curves[i], 1):
                self.rungs[i] += 1
                if isinstance(point, Exception):
                    raise point
                value, tied = point if isinstance(point, tuple) else (point, 0.0)
                yield Outcome(value, tied, is_final=rung == len(self.curves[i]))
            pytest.fail("the study went on after the final outcome")
        finally:
            self.closed.append(i)

    def run(self, storage, **options):
        return run(storage, self, self.search, **options)


# The medians of the first two are 15 and 25. With the fifth they are 15 and 26.
CURVES = [20, 30, 31], [10, 20, 21], [14, 90, 99], [16, (24, 0.005), 99], [15, 26, 32], [25, 9, 9]


def test_a_trial_below_the_median_is_pruned(storage):
    trainings = Trainings(*CURVES)
    result = trainings.run(storage)
    assert trainings.rungs == [3, 3, 1, 2, 3, 2]
    assert trainings.closed == [0, 1, 2, 3, 4, 5]
    assert [trial.value for trial in result.trials] == [31, 21, 14, 24, 32, 9]
    assert [trial.number for trial in result.trials if trial.pruned] == [2, 3, 5]
    assert (result.best.number, result.trials[3].tied) == (4, 0.005)
    with open_storage(storage) as opened:
        stored = optuna.load_study(study_name="study", storage=opened).trials[3]
    assert (stored.state.name, stored.value) == ("PRUNED", 24)
    assert stored.intermediate_values == {0: 16, 1: 24}
    assert trainings.run(storage) == result and len(trainings.closed) == 6


def test_a_pruned_trial_is_never_the_best(journal):
    result = Trainings([20, 5], [20, 6], [19, 99]).run(journal)
    assert (result.best.value, result.trials[2].value) == (6, 19)


def test_without_pruning_every_trial_runs_to_the_end(journal):
    result = Trainings(*CURVES).run(journal, prune=False)
    assert [trial.value for trial in result.trials] == [31, 21, 99, 99, 32, 9]
    Trainings(*CURVES).run(journal, name="pruned")
    with pytest.raises(UserError, match="'pruned' has pruned trials"):
        Trainings(*CURVES).run(journal, name="pruned", prune=False)


@pytest.mark.parametrize("tied", [[(40, 0.9), 20], [40, (40, 0.9)]])
def test_ties_set_no_bar(journal, tied):
    result = Trainings([10, 20], [10, 20], tied, tied, [11, 30], [9, 99]).run(journal)
    assert [trial.number for trial in result.trials if trial.pruned] == [5]
    assert result.best.number == 4


def test_a_tied_rung_does_not_save_its_trial_at_the_next(journal):
    result = Trainings([10, 20, 30], [10, 20, 30], [(40, 0.9), 15, 99]).run(journal)
    assert result.trials[2].pruned


def test_a_failed_trial_is_kept_with_0_and_the_study_goes_on(storage, capsys):
    trainings = Trainings([5, TrialFailed("The loss is nan.")], [-2, -1])
    result = trainings.run(storage, prune=False)
    assert [(trial.value, trial.pruned) for trial in result.trials] == [(0, True), (-1, False)]
    assert result.best.number == 1
    assert "The loss is nan." in capsys.readouterr().err
    assert trainings.run(storage, prune=False) == result and trainings.rungs == [2, 2]


def test_a_study_in_which_every_trial_fails_is_an_error(journal):
    def diverge(params):
        raise TrialFailed("The loss is nan.")

    with pytest.raises(RunError, match="Every trial"):
        run(journal, diverge, trials=12)


def test_another_error_stops_the_study_and_leaves_its_trial_open(journal):
    trainings = Trainings([1, 2], [float("nan"), 3])
    with pytest.raises(RunError, match="nan"):
        trainings.run(journal)
    assert trainings.closed == [0, 1]
    with pytest.raises(RunError, match="disk"):
        Trainings([1, 2], [1, RunError("The disk is full.")]).run(journal)
    assert Trainings([1, 2], [1, 3]).run(journal).best.value == 3


def test_an_objective_must_reach_a_final_outcome(journal):
    with pytest.raises(RunError, match="no final score"):
        run(journal, lambda params: (Outcome(1, 0, is_final=False) for _ in range(2)))


def climb(params, at_each_rung=lambda: None):
    """A training that nears `hill` in three rungs, and diverges at 0.92."""
    for shortfall in (0.2, 0.1, 0):
        at_each_rung()
        yield Outcome(hill(params).value - shortfall, 0.0, is_final=not shortfall)
        if params["gamma1"] == 0.92:
            raise TrialFailed("The loss is nan.")


def test_tpe_learns_from_the_early_values_of_pruned_trials(journal):
    def late_proposals(peak):
        def only_two_finish(params):
            x = params["gamma1"]
            yield Outcome(1.0 if x in (0.8, 0.84) else -abs(x - peak), 0.0, is_final=False)
            yield Outcome(1.0, 0.0)

        trials = run(journal, only_two_finish, trials=70, name=str(peak)).trials
        assert [trial.pruned for trial in trials] == [False] * 2 + [True] * 68
        assert len({trial.params["gamma1"] for trial in trials}) == 70
        return [trial.params["gamma1"] for trial in trials[30:]]

    low, high = ([x for x in late_proposals(peak) if x < 0.35] for peak in (0.1, 0.6))
    assert len(low) > 2 * len(high)


def test_killed_between_rungs_resumes_to_the_same_trials_and_pruning(storage, tmp_path):
    unbroken = run(tmp_path / "unbroken.log", climb)
    assert 2 < sum(trial.pruned for trial in unbroken.trials) < 14
    for survived in (4, 7, 11):
        calls = iter(range(survived))

        def count(calls=calls):
            if next(calls, None) is None:
                die()

        killed = start(run, storage, lambda params, count=count: climb(params, count))
        assert exit_code(killed) == -signal.SIGKILL
    assert run(storage, climb) == unbroken


def test_the_rungs_that_a_killed_worker_left_do_not_sway_the_pruner(journal):
    with pytest.raises(OSError):
        Trainings([10, 20, 30], [10, 20, 30], [50, 60, OSError()]).run(journal)
    result = Trainings([], [], [5, 60, 70]).run(journal)
    assert (result.trials[2].pruned, result.trials[2].value) == (True, 5)


def test_a_worker_drops_a_training_that_another_has_ended(storage):
    rival, steps = Trainings([1, 2, 3]), []

    def overtaken(params):
        rival.run(storage)
        for value in (1, 2, 3):
            steps.append(value)
            yield Outcome(value, 0.0, is_final=value == 3)

    result = run(storage, overtaken, rival.search)
    assert ([trial.value for trial in result.trials], steps) == ([3], [1])


def test_two_workers_prune_one_study(storage):
    barrier = FORK.Barrier(2, timeout=30)

    def work():
        barrier.wait()
        run(storage, climb)

    workers = [start(work), start(work)]
    assert [exit_code(worker) for worker in workers] == [0, 0]
    trials = run(storage, lambda params: pytest.fail("nothing was left to score")).trials
    assert len({trial.params["gamma1"] for trial in trials}) == len(trials) >= 16
    assert all(t.value == hill(t.params).value for t in trials if not t.pruned)
    assert any(trial.pruned and trial.value != 0 for trial in trials)
