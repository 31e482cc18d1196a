"""In a clean process: build a setup from what its run folder is about to keep, and see what it is.

The result says whether the kept study is the same study, and which files it really uses.
"""

import dataclasses
import faulthandler
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoplay.assignments import Layer
from evoplay.errors import EvoplayError
from evoplay.plugins import is_users_module
from experiments.own_code.encoding import NotKeptError, decode
from experiments.own_code.observing import FilesRead, modules_since
from experiments.own_code.package import IMPORTING, source_file
from experiments.own_code.paths import Layout
from experiments.own_code.script import EXCERPT_FILE, run_excerpt
from experiments.own_code.survey import Survey
from experiments.planning.drafts import Draft
from experiments.problem import Problem
from experiments.store.plain import stored_settings

MOST_SECONDS = 20
"""For the excerpt of a script, which runs a second time here."""


@dataclass(frozen=True)
class Recipe:
    draft: Draft
    """With the values of its layers encoded."""
    excerpt: str
    layout: Layout
    folder: Path | None

    def rebuilt(self, problem: Problem[Any], modules_before: int, scratch: Path) -> dict[str, Any]:
        """The hashes and settings that it gives, and the user's modules and data that it needs."""
        os.environ[IMPORTING] = "1"
        # A real file, which `numba.njit(cache=True)` and `inspect` need.
        (file := scratch / EXCERPT_FILE).write_text(self.excerpt, encoding="utf-8")
        with FilesRead(protect=True) as files:
            script = self._script(file)
            layers = [
                Layer((), decode(each.values, self.layout, script)) for each in self.draft.layers
            ]
            _, settings, metrics = dataclasses.replace(self.draft, layers=layers).read(
                problem, self.folder
            )
        sources = map(source_file, filter(is_users_module, modules_since(modules_before)))
        return {
            "hashes": Survey((settings, metrics)).hashes,
            "settings": stored_settings(settings, metrics, self.layout.root),
            "data": files.data(self.layout.root),
            "code": [[str(root), str(file)] for root, file in filter(None, sources)],
        }

    def _script(self, file: Path) -> dict[str, Any]:
        with Path(os.devnull).open("w", encoding="utf-8") as nowhere:
            sys.stdout = sys.stderr = nowhere  # The user has seen its output once.
            faulthandler.dump_traceback_later(MOST_SECONDS, exit=True, file=nowhere)
            try:
                return run_excerpt(file, self.layout.root)
            except (Exception, SystemExit) as error:
                why = (
                    str(error)
                    if isinstance(error, EvoplayError)
                    else f"{type(error).__name__}: {error}"
                )
                raise NotKeptError(
                    f"the statements that make it fail on their own ({why})"
                ) from None
            finally:
                faulthandler.cancel_dump_traceback_later()
                sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
