"""Published mean guesses, for a report to show beside its own."""

from mastermind.rules import Rules

COLUMNS = ("Berghman's GA", "Merelo's GA", "Best one-step rule", "Optimum")

MEANS: dict[Rules, tuple[float | None, ...]] = {
    Rules(4, 6): (4.39, None, 4.374, 4.340),
    Rules(4, 10, repeats=False): (None, None, 5.240, 5.213),
    Rules(5, 8): (5.618, 5.555, 5.486, None),
    Rules(6, 9): (6.475, 6.373, 6.285, None),
    Rules(7, 10): (None, 7.307, 7.129, None),
    Rules(8, 12): (8.366, 8.548, None, None),
}

CREDIT = (
    "From Berghman, Goossens and Leus (working paper KBI 0806; at 8×12 only 100 games, so about "
    "±0.1), Merelo et al. (GECCO 2013, and their result files), Koyama and Lai, "
    "github.com/mikemag/Mastermind and the mastermind-strategy project."
)
