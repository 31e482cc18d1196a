"""`report.md`: the report in the order of the coursework's template, for a student to finish."""

from collections.abc import Iterator, Sequence

from experiments.mastermind.report import PARAMETERS
from experiments.report import markdown
from experiments.report.blocks import ExtraFile, Numbers, Section, Table, all_blocks, numbers_of
from experiments.report.markdown import escape
from experiments.report.sections import PROVENANCE, SUMMARY, WARNINGS
from experiments.store.run import Run

_HEADING = "CEng 713 Homework 1"


def editable_report(run: Run, sections: Sequence[Section]) -> ExtraFile:
    author, number = (escape(run.report_options.get(key, "")) for key in ("author", "id"))
    numbers = numbers_of(sections)
    parts = [
        f"# {_HEADING}",
        "**Experiment Results**",
        "Topic: Mastermind game",
        f"Name surname: {author}".rstrip(),
        f"Id: {number}".rstrip(),
        "" if run.title.startswith(_HEADING) else f"**{escape(run.title)}**",
        escape(run.question),
    ]
    others = {each.title: each for each in sections if each.title != PROVENANCE}
    if warnings := others.pop(WARNINGS, None):
        parts += [f"## {WARNINGS}", *markdown.paragraphs(warnings.blocks, numbers)]
    if parameters := others.pop(PARAMETERS, None):
        parts += ["## GA Parameters", *_parameters(parameters, numbers)]
    parts.append("## Results")
    for title, section in others.items():
        heading = "Summary" if title == SUMMARY else title
        parts += [f"### {heading}", *markdown.paragraphs(section.blocks, numbers)]
    return ExtraFile("report.md", "\n\n".join(filter(None, parts)), editable=True)


def _parameters(section: Section, numbers: Numbers) -> Iterator[str]:
    """The page's tables as the template's blocks: one for each column."""
    for block in all_blocks([section]):
        if not isinstance(block, Table):
            yield from markdown.paragraphs([block], numbers)
            continue
        yield markdown.caption(block, numbers)
        for column, name in list(enumerate(block.frame.columns))[1:]:
            yield f"### {escape(name)}"
            lines = []
            for row, (key, value) in enumerate(block.frame.iloc[:, [0, column]].to_numpy()):
                bold = "**" if (row, column) in block.marked else ""
                lines.append(f"- {key}: {bold}{escape(value)}{bold}")
            yield "\n".join(lines)
