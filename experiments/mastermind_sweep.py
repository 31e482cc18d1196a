"""Runs a Mastermind study: `python -m experiments.mastermind_sweep`."""

from experiments.command import Flag, run_command

FLAGS = [
    Flag(
        "--step",
        "report.step",
        "The guess whose generations the report charts. "
        "[default: the last that every game reached]",
    ),
    Flag(
        "--generation",
        "report.generation",
        "The generation at which the report charts the guesses. "
        "[default: the last that every setup reached]",
    ),
    Flag("--author", "report.author", "The name on the report.", text=True),
    Flag("--id", "report.id", "The student id on the report.", text=True),
]

if __name__ == "__main__":
    run_command(
        "experiments.mastermind_sweep",
        game="mastermind",
        default_study="coursework",
        summary="Compare Mastermind players and their settings over repeated games.",
        examples=[
            '--author "Your Name" --id 1234567',
            "--copy",
            "coursework.toml --trials 10",
            "--list",
        ],
        flags=FLAGS,
    )
