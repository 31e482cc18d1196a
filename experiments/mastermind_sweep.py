"""Runs a Mastermind study: `python -m experiments.mastermind_sweep`."""

from experiments.command import Flag, run_command

FLAGS = [
    Flag("--step", "report.step", "The guess whose generations are charted."),
    Flag("--generation", "report.generation", "The generation at which guesses are charted."),
    Flag("--author", "report.author", "The name on the report.", text=True),
    Flag("--id", "report.id", "The student id on the report.", text=True),
]

if __name__ == "__main__":
    run_command(
        "experiments.mastermind_sweep",
        game="mastermind",
        default_study="coursework",
        summary="Compare Mastermind players and their settings over repeated games.",
        flags=FLAGS,
    )
