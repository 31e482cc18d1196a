"""`python -m experiments STUDY`: run any study, of a game or of your own problem."""

from experiments.command import run_command

if __name__ == "__main__":
    run_command(
        "experiments",
        game=None,
        default_study=None,
        summary="Run a study of your own `trial` function, or of either game.",
        examples=[
            "--list",
            "digits-once --copy",
            "digits-once.toml --trials 10 --out runs/first",
            "runs/first --out runs/again",
        ],
    )
