"""Draws the manual's figure of strength against size, from a run of the study `formula-sizes`."""

import argparse
from pathlib import Path

import seaborn as sns
from matplotlib.figure import Figure

import experiments

SCORES = {"general_score": "the general score", "score_vs_champion": "against champion"}


def figure(run):
    sizes = {name: setup.settings["max_nodes"] for name, setup in run.setups.items()}
    with sns.axes_style("whitegrid"):
        axes = Figure(figsize=(6.4, 3.6), layout="constrained").subplots()
    for (column, label), color in zip(
        SCORES.items(), sns.color_palette("colorblind"), strict=False
    ):
        means = run.summary(column)
        nodes = [sizes[name] for name in means["setup"]]
        axes.plot(nodes, means["mean"], "o-", color=color, label=label)
        axes.fill_between(
            nodes, means["mean_low"], means["mean_high"], color=color, alpha=0.15, lw=0
        )
    axes.set(xlabel="Most nodes", ylabel="Mean score", xticks=nodes, ylim=(0, 1))
    axes.legend(loc="lower right")
    return axes.figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("runs/formula-sizes"))
    parser.add_argument("--out", type=Path, default=Path("docs/images/formula-sizes.png"))
    options = parser.parse_args()
    figure(experiments.load_run(options.folder)).savefig(options.out, dpi=130)
