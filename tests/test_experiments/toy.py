"""A game that takes no time, for testing the runner: `python -m tests.test_experiments.toy`."""

import random
from typing import Annotated

from pydantic import Field

from evoplay import plugins
from evoplay.registry import Part, Registry
from evoplay.settings import Settings
from experiments.command import Flag, run_command
from experiments.problem import GAME_MODULES, PaperOptions, Problem
from experiments.results import Measure, Scoring, TrialResult

MODULE = "tests.test_experiments.toy"
GAME_MODULES["toy"] = MODULE
plugins.OUR_PACKAGES.add(MODULE)

STEPS = Registry("step")


@STEPS.register("stay")
def stay(trial):
    """Adds nothing."""
    return 0


@STEPS.register("jump")
def jump(trial, *, size: int = 1, times: int = 1):
    """Adds its size."""
    return size * times


class ToySettings(Settings):
    shift: float = 0
    """Added to every score."""
    noise: float = Field(1, ge=0)
    stream: int = 0
    board: int = 1
    cheats: bool = False
    step: Annotated[Part, STEPS] = Field("stay", validate_default=True)


class ToyOptions(PaperOptions):
    author: str = ""


class Toy(Problem):
    name = "toy"
    settings = ToySettings
    report_options = ToyOptions
    registries = {"step": STEPS}  # noqa: RUF012

    def scoring(self, settings):
        score = Measure("score", "score", "higher")
        luck = Measure("luck", "luck", "higher")
        measures = (Measure("peeks", "peeks", "lower"),) if settings.cheats else (score, luck)
        return Scoring(measures, cost="evaluations", success="solved", cases=str(settings.board))

    def run_trial(self, settings, trial):
        luck = random.gauss(0, 1)  # The same in every setup.
        noise = random.Random(f"{trial.seed} {settings.stream}").gauss(0, settings.noise)
        score = luck + noise + settings.shift + settings.step(trial.number)
        row = {"score": score, "luck": luck, "solved": score > -2, "evaluations": 30}
        row |= {"peeks": trial.number % 3} if settings.cheats else {}
        generations = [{"generation": n, "best": score * n} for n in range(3 + trial.number % 2)]
        return TrialResult(row, generations, {"exhaustive": trial.exhaustive})

    def try_out(self, settings, metrics):
        settings.step(-1)

    def count_cases(self, settings):
        return 6**settings.board

    def sections(self, run):
        from experiments import plots
        from experiments.report.blocks import Chart, Section

        if run.report_options["author"] == "plots":
            scores = Chart("scores", "Scores.", plots.by_setup(run))
            yield Section("Toy", [scores, Chart("best", "Best.", plots.curves(run, y="best"))])

    def extra_files(self, run, sections):
        from experiments.report.blocks import ExtraFile

        text = f"{len(run.trials)} trials by {run.report_options['author']}\n"
        yield ExtraFile("notes.md", text)


PROBLEM = Toy()

if __name__ == "__main__":
    flags = [Flag("--author", "report.author", "Who ran it.", text=True)]
    run_command(MODULE, game="toy", default_study="study.toml", summary="A toy.", flags=flags)
