"""The end of a report: the command that repeats its study, and the data files that it needs."""

import shlex
from collections.abc import Iterator

import pandas as pd

from evoplay.errors import EvoplayError
from experiments.own_code.paths import as_needed
from experiments.report.blocks import Block, Code, Table, Text
from experiments.store.kept_study import STUDY_FOLDER, read_parts
from experiments.store.run import Run

REPEATING = "Repeat this study"


def how_to_repeat(run: Run) -> Iterator[Block]:
    try:
        parts = read_parts(run.folder)
    except EvoplayError:  # The results are whole without it.
        parts = []
    reasons = [each.why_not_kept for each in parts if each.why_not_kept]
    if reasons or not parts:
        why = f": {reasons[0]}" if reasons else ""
        yield Text(f"This folder does not keep its study, so it cannot repeat itself{why}.")
        return
    if data := {as_needed(name): each for part in parts for name, each in part.data.items()}:
        caption = "The data files that it reads. They are not kept: put them in the current folder."
        frame = pd.DataFrame({"File": list(data), "SHA-256": list(data.values())})
        yield Table("data-files", caption, frame)
    text = "Run this beside the run folder."
    if any(each.code for each in parts):
        text += f" It runs the author's code, which is in {STUDY_FOLDER}/: read that first."
    yield Text(text)
    here = f"./{run.folder.name}"  # A bare name could be a bundled study's, or an option.
    yield Code(shlex.join(["python", "-m", "experiments", here, "--out", f"{here}-again"]))
