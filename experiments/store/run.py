"""A run folder, read as tables. Its analyses are methods, and are imported on first use."""

import functools
import html
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from evoplay.cli import notify
from evoplay.errors import EvoplayError, checked_whole, unknown_name
from evoplay.files import user_path
from experiments.store.manifest import TUNING_FOLDER, Manifest, Setup, read_manifest, read_searches
from experiments.store.table_file import StoredTable, read_table
from experiments.store.tables import failures_in, read_generations, read_trials, read_tuning
from experiments.store.trial_files import StoredTrial, TrialFiles
from experiments.wording import listed


class Run:
    """The results that a run folder held when it was loaded.

    Args:
        folder: The run folder.
        source: For evoplay's own use: a table or a manifest that is not in the folder yet.
    """

    def __init__(
        self, folder: str | os.PathLike[str], source: StoredTable | Manifest | None = None
    ) -> None:
        source = source or read_table(user_path(folder)) or read_manifest(user_path(folder))
        self.table = table = source if isinstance(source, StoredTable) else None
        """None for a study. For results from `load_table`, where they came from."""
        self._manifest = manifest = source if isinstance(source, Manifest) else source.manifest()
        self.folder = user_path(folder).resolve()
        self.game = manifest.game
        self.title = manifest.title
        self.question = manifest.question
        self.seed = None if table else manifest.seed
        self.versions = manifest.versions
        self.report_options = manifest.report_options
        self.setups: dict[str, Setup] = {setup.name: setup for setup in manifest.setups}
        """Each setup by its name. Its `settings` are those that were in force."""
        self.margin = manifest.margin
        """The study's: the largest difference that would not matter."""
        self.looks = tuple(manifest.looks)
        """In a sequential study, the planned numbers of trials."""
        self.searches = read_searches(self.folder, manifest)
        """For each tuned setup, its search, whose `settings` hold the `ranges`."""
        trials, versions, damaged = (
            (table.trials(), pd.DataFrame(), []) if table else read_trials(self.folder, manifest)
        )
        self.trial_versions: pd.DataFrame = versions
        """The versions of evoplay, Python and the libraries that made each finished trial."""
        self.damaged: list[Path] = damaged
        """Trial files that could not be read. The same command runs them again."""
        self._files: dict[str, TrialFiles] = {}
        self.trials = trials
        """A row for each stored trial. `error` is missing unless the trial raised one. Where
        your own results have a column of that name, the message is in `trial_error`."""
        self._finished_of: tuple[pd.DataFrame, pd.DataFrame] | None = None

    @property
    def finished(self) -> pd.DataFrame:
        """The rows of `trials` without an error, with any columns that you have added to it."""
        if self._finished_of is None or not self._finished_of[0].equals(self.trials):
            rows = self.trials.drop(failures_in(self.trials).index)
            self._finished_of = self.trials.copy(), rows.infer_objects().reset_index(drop=True)
        return self._finished_of[1]

    @property
    def missing(self) -> int:
        """How many of the study's trials have no result yet."""
        return sum(setup.trials for setup in self.setups.values()) - len(self.trials)

    @functools.cached_property
    def generations(self) -> pd.DataFrame:
        """A row for each recorded generation of each finished trial."""
        keys = self.finished[["setup", "trial"]]
        return read_generations(keys.iloc[:0] if self.table else keys, self._stored)

    @functools.cached_property
    def tuning(self) -> pd.DataFrame:
        """A row for each tuning trial.

        It has `setup`, `trial`, `round`, `configuration`, `seed`, a column for each range, the
        measure, the cost and `error`. `random` marks the first quarter, and `chosen` the winner's
        trials. The chosen settings are in `run.setups[name].settings`.
        """
        return read_tuning(self.folder / TUNING_FOLDER, self._manifest, self.searches)

    def details(self, setup: str, trial: int) -> dict[str, Any]:
        """What the trial stored beside its rows, such as a sample game, or a traceback.

        Args:
            setup: The setup's name.
            trial: The trial's number, from 0.

        Returns:
            Plain JSON data.
        """
        if setup not in self.setups:
            raise unknown_name("setup", setup, self.setups)
        return {} if self.table else self._stored(setup, int(trial)).details()

    def player(self, setup: str, trial: int, generation: int | None = None) -> Any:
        """The winner of an Othello trial, or the champion of one of its generations.

        Args:
            setup: The setup's name.
            trial: The trial's number, from 0.
            generation: Take this generation's fittest tree. 0 is the random population.

        Returns:
            A player, named as in "standard, trial 3". If it uses primitives of your own, register
            them first, as for `load_player`.
        """
        from experiments.problem import find_problem

        if setup not in self.setups:
            raise unknown_name("setup", setup, self.setups)
        trial = checked_whole("the trial", trial, 0, self.setups[setup].trials - 1)
        name = f"{setup}, trial {trial}"
        if not self.finished["setup"].eq(setup)[self.finished["trial"] == trial].any():
            raise EvoplayError(f"{name} has no player: it has failed, or has not run yet")
        return find_problem(self.game).player(self.details(setup, trial), name, generation)

    def summary(self, column: str | None = None, *, budget: float | None = None) -> pd.DataFrame:
        """Each setup's mean and median with 95% intervals, its success and its cost.

        A mean's interval is cut to the values that the measure can take, and a median's needs 6
        trials. At a `budget`, a trial that ended sooner keeps its last value. A trial has no result
        there if its generation 0 cost more, or if its measure has turned NaN and stays so.
        Othello's value for a generation is `best_score`.

        Args:
            column: Any numeric column of `trials`. By default, the study's measure.
            budget: Take each trial's last value within this many games or evaluations, or
                generations if it counts neither. `column` is then one of `generations`.

        Returns:
            A row for each setup, with `mean`, `median`, `success_rate` and `start`, which is the
            mean in generation 0. Each has its interval, as in `mean_low` and `mean_high`. `cost` is
            the mean of the evaluations or games, and `trial_seconds` that of the time.
        """
        from experiments.analysis.tables import summary

        return summary(self, column, budget)

    def compare(
        self,
        column: str | None = None,
        better: Literal["lower", "higher"] | None = None,
        *,
        pairs: Literal["baseline", "all"] = "baseline",
        baseline: str | Sequence[str] | None = None,
        test: Literal["mean", "t", "rank"] = "mean",
        margin: float | None = None,
        budget: float | None = None,
    ) -> pd.DataFrame:
        """Test setups against others of their group, with Holm's correction over all the rows.

        These are the verdicts:

        - "better" or "worse": `p_holm` is at most 0.05.
        - "equivalent": no difference was detected, and it is shown to be within the margin.
        - "no detectable difference": the question is open. This is not equality.
        - "too few trials": no result could have been significant.
        - "missing results": no difference holds if the trials without a result count against it.
        - "ranks and means disagree": a rank test is significant, and the means point the other way.
        - "infinite values": the means do not exist. Use `test="rank"`.

        Two values tie if they differ by at most 1e-12 of their size, as 0.1 + 0.2 and 0.3 do. Whole
        numbers below 2⁵³ tie only if they are equal.

        Args:
            column: Any numeric column of `trials`, your own included. By default, the measure.
            better: Which way is better, for a column that is no measure of the study.
            pairs: Each setup against its "baseline", or "all" pairs within each group.
            baseline: Another baseline: a setup, one for each of several groups, or a method.
            test: "mean" is a t test checked by an exact permutation test, and "t" the t test
                alone. "rank" is Wilcoxon's signed-rank test, or Mann and Whitney's if unpaired.
            margin: Also test whether the means are equivalent: less than this far apart.
                For the study's measure, the study's `margin` is the default.
            budget: Compare at this budget, as in `summary`.

        Returns:
            A row for each comparison, with its `difference`, `p`, `p_holm` and `verdict`.
            `superiority` is the chance of doing better, with a tie as half. It and the difference
            have intervals, as in `difference_low` and `difference_high`. Where the question is
            open, `trials_needed` would find the difference seen 80% of the time. `missing` counts
            the trials without a result. A margin adds `p_equivalent`, its correction
            `p_equivalent_holm`, and `equivalent`, which is true if that is at most 0.05.
        """
        from experiments.analysis.tables import compare

        return compare(
            self, column, better,
            pairs=pairs, baseline=baseline, test=test, margin=margin, budget=budget,
        )  # fmt: skip

    def ranks(
        self,
        column: str | None = None,
        better: Literal["lower", "higher"] | None = None,
        *,
        budget: float | None = None,
    ) -> pd.DataFrame:
        """Rank the methods by their means in each of the study's groups, and test the ranks.

        With fewer than five groups, the tests can detect little. Where the setups' names do not
        recur between groups, setups with the same settings are one method.

        Args:
            column: As in `compare`.
            better: As in `compare`.
            budget: As in `summary`.

        Returns:
            A row for each method that every group has, best first, with its `mean_rank`. Each row
            repeats Friedman's `friedman_p` and Nemenyi's `critical_difference`. For two methods,
            both come from the sign test. A setup with missing results is last in its group, and is
            named in `ranked_last`. A method that some group lacks is named in `left_out`.
        """
        from experiments.analysis.ranks import ranks

        return ranks(self, column, better, budget)

    def compare_methods(
        self,
        column: str | None = None,
        better: Literal["lower", "higher"] | None = None,
        *,
        budget: float | None = None,
    ) -> pd.DataFrame:
        """Test each pair of ranked methods over the groups, by Wilcoxon's signed-rank test.

        Unlike Nemenyi's verdict in `ranks`, a pair's `p` does not depend on the other methods.

        Args:
            column: As in `compare`.
            better: As in `compare`.
            budget: As in `summary`.

        Returns:
            A row for each `method` and each `other` that has a worse mean rank: its `wins`,
            `ties` and `losses` over the groups, `p`, Holm's `p_holm`, and the `verdict`.
        """
        from experiments.analysis.ranks import compare_methods

        return compare_methods(self, column, better, budget)

    def reached(
        self,
        target: float,
        column: str | None = None,
        better: Literal["lower", "higher"] | None = None,
    ) -> pd.DataFrame:
        """The share of each setup's trials that have reached a target, by budget.

        Trials that never reach it stay in the count, and so do those that raised an error. The
        interval is Wilson's. In Mastermind, `reached(9)` is the share of games solved in at most 9
        guesses, by the evaluations used.

        In Othello, one of many generations can meet a target by luck. So a trial counts only if its
        winner meets it on the test games. It counts from the first generation whose `best_score`
        meets the target and, averaged from there to any later generation, still does. If there is
        none, it counts at its end. Curves often jump there, since the winner tends to be stronger
        than a generation's fittest tree.

        Args:
            target: Reached by this value of the measure, or by a better one.
            column: A column of `generations`. By default, the one that follows the measure.
            better: As in `compare`.

        Returns:
            The corners of a step curve for each setup: `budget`, and `share` with its interval.
        """
        from experiments.analysis.budgets import reached

        return reached(self, target, column, better)

    def importance(self) -> pd.DataFrame:
        """Which settings matter, in each tuning and in each grid.

        A range of numbers is fitted by a quadratic or cubic curve. The variance that noise alone
        would give is taken off. A failed tuning trial counts as the worst.

        Returns:
            A row for each `setting` of each `setup`, the most important first. `importance` is its
            share of the variance of the main effects, and `p_holm` tests whether it has one.
            `source` is "ranges" or "grid". Empty if the study has neither.
        """
        from experiments.analysis.importance import importance

        return importance(self)

    def findings(self) -> list[str]:
        """What the run shows.

        Returns:
            The answer first. Then a sentence for each setup, and any notes.
        """
        from experiments.analysis.findings import findings

        return findings(self)

    def warnings(self) -> list[str]:
        """Reasons to distrust the findings, such as runs that learnt nothing or unequal budgets.

        Returns:
            A sentence or two for each reason. Empty for a sound study.
        """
        from experiments.analysis.checks import warnings

        return warnings(self)

    def __repr__(self) -> str:
        return f"<Run {self.title!r}: {len(self.setups)} setups, {len(self.trials):,} trials>"

    def _repr_html_(self) -> str:
        answer, *findings = self.findings()
        sentences = dict.fromkeys([answer, *self.warnings(), *findings])
        items = "".join(f"<li>{html.escape(sentence)}</li>" for sentence in sentences)
        return f"<strong>{html.escape(self.title)}</strong><ul>{items}</ul>"

    def _stored(self, setup: str, number: int) -> StoredTrial:
        if setup not in self._files:  # Finding a setup's folder takes a hash of its settings.
            self._files[setup] = TrialFiles(self.folder, self.setups[setup])
        files = self._files[setup]
        if trial := files.read(number):
            return trial
        raise EvoplayError(f"{files.path(number)} is missing or damaged")


def load_run(folder: str | os.PathLike[str]) -> Run:
    """The results in a run folder, whether its study has finished or not. No code in it runs.

    Args:
        folder: What `run_study` or a command wrote, or the report's folder of a table.

    Returns:
        Its tables and analyses.
    """
    run = Run(folder)
    if run.damaged:
        notify(f"Damaged, and left out until the study runs again: {listed(run.damaged)}")
    return run
