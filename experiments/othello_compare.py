"""`python -m experiments.othello_compare`: compare ways of evolving Othello players."""

from experiments.command import run_command

if __name__ == "__main__":
    run_command(
        "experiments.othello_compare",
        game="othello",
        default_study="methods",
        summary="Evolve Othello players under several setups, and compare them on fresh games.",
        examples=["", "--list", "opponents --dry-run", "--trials 6 --set population=100"],
    )
