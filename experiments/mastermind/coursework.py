"""`report.md`: the report in the order of the coursework's template, for a student to finish."""

from collections.abc import Sequence

from experiments.mastermind.report import PARAMETERS, SAMPLES
from experiments.mastermind.setups import parameter_block
from experiments.report import markdown
from experiments.report.blocks import Block, Chart, ExtraFile, Section, Table
from experiments.store.run import Run

_COURSEWORK_CHARTS = ("guesses-by-setup", "fitness-by-generation", "fitness-by-step")


def editable_report(run: Run, sections: Sequence[Section]) -> ExtraFile:
    author, number = (markdown.escape(run.report_options.get(key, "")) for key in ("author", "id"))
    parts = [
        f"# {markdown.escape(run.title)}",
        "Experiment Results",
        "Topic: Mastermind game",
        f"Name surname: {author}".rstrip(),
        f"Id: {number}".rstrip(),
        "## GA Parameters",
    ]
    for name, setup in run.setups.items():
        lines = parameter_block(setup.settings).items()
        parts.append(f"### {markdown.escape(name)}")
        parts.append("\n".join(f"- {key}: {markdown.escape(value)}" for key, value in lines))
    parts += ["## Results", markdown.blocks(_results(sections)), "## Discussion"]
    parts.append(
        "<!-- Write your discussion here. Once edited, this file is never overwritten. -->"
    )
    return ExtraFile("report.md", "\n\n".join(parts) + "\n", editable=True)


def _results(sections: Sequence[Section]) -> list[Block]:
    """The findings, then the coursework's charts as figures 1 to 3, then the other evidence."""
    findings, *others = (each for each in sections if each.title not in (PARAMETERS, SAMPLES))
    blocks = [block for section in others for block in section.blocks]
    figures = [block for block in blocks if isinstance(block, Chart)]
    figures.sort(key=lambda chart: chart.name not in _COURSEWORK_CHARTS)
    tables = [block for block in blocks if isinstance(block, Table)]
    return [*findings.blocks, *figures, *tables]
