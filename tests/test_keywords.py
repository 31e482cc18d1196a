"""`help` and editors show every setting of `make_toolbox`, from one source.

After a change to the settings, `python -m tests.test_keywords` writes the editors' files again.
"""

import inspect
import pydoc
import textwrap
from pathlib import Path

import pytest

import mastermind
import othello_gp

ROOT = Path(__file__).parents[1]
FILES = {
    "mastermind/keywords.py": mastermind.make_toolbox,
    "othello_gp/evolution/keywords.py": othello_gp.make_toolbox,
}
HEAD = '''"""The keys of `make_toolbox`, for editors. `tests/test_keywords.py` writes this."""

from typing import Any, TypedDict


class Keywords(TypedDict, total=False):
'''


def source_for(function):
    lines = []
    for key in function.keys:
        text = textwrap.wrap(f"{key.meaning} Default: `{key.default!r}`.", 90)
        end = '"""' if len(text) == 1 else '\n    """'
        lines += [f"    {key.name}: Any", '    """' + "\n    ".join(text) + end]
    return HEAD + "\n".join(lines) + "\n"


@pytest.mark.parametrize("file", FILES)
def test_the_editors_file_is_up_to_date(file):
    assert (ROOT / file).read_text(encoding="utf-8") == source_for(FILES[file])


@pytest.mark.parametrize("file", FILES)
def test_help_shows_each_setting_with_its_default_and_meaning(file):
    function = FILES[file]
    shown, parameters = pydoc.render_doc(function), inspect.signature(function).parameters
    written = function().setup.model_dump()
    assert parameters["population"].default == written["population"]
    for key in written:
        assert key in parameters
        assert f"{key}: " in shown
        assert f"{key}: None" not in shown


if __name__ == "__main__":
    for file, function in FILES.items():
        (ROOT / file).write_text(source_for(function), encoding="utf-8")
