import importlib
import re

import pytest

import evoplay
from docs import generated
from docs.public import MODULES, ROOT
from tests.test_reference import built_in_parts

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def pages_with(pattern):
    pages = [page for page in PAGES if re.search(pattern, text_of(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("```python")
def test_the_python_examples_run(page, python, tmp_path):
    """Top to bottom. A block whose first line is `# some_name.py` or `.toml` is saved as that."""
    script = []
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text_of(page), re.S | re.M):
        if named := re.match(r"# ([\w-]+\.(py|toml))\n", code):
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            script.append(code)
    (tmp_path / "examples.py").write_text("\n".join(script), encoding="utf-8")
    done = python("examples.py", env={"MPLBACKEND": "Agg"})
    assert done.returncode == 0, done.stderr


def anchors_of(page):
    text = text_of(page)
    if page.resolve().parent == ROOT / "docs" / "reference" and page.stem in generated.PAGES:
        text += generated.text_of(page.stem)
    headings = re.findall(r"^#+ (.*)", text, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages_with(r"\]\(")
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", text_of(page), flags=re.S | re.M)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


@pytest.mark.parametrize("package", MODULES)
def test_every_public_name_exists(package):
    module = importlib.import_module(package)
    assert all(hasattr(module, name) for name in module.__all__)


def test_the_table_of_methods_credits_every_part_and_no_other():
    text, credited = text_of(ROOT / "docs" / "methods.md"), set()
    for game, rows in re.findall(r"^## (.*)\n([^#]*)", text, re.M):
        for kind, names in re.findall(r"(\w+) ((?:`[\w-]+`(?:, )?)+)", rows):
            credited |= {(game, kind, name) for name in re.findall(r"`(.*?)`", names)}
    games = {"evoplay": "Both games", "mastermind": "Mastermind", "othello_gp": "Othello"}
    assert credited == {
        (games[function.__module__.split(".")[0]], kind.replace("demonstration", "player"), name)
        for kind, name, function in built_in_parts()
    }


def test_the_citation_has_this_version():
    assert f"\nversion: {evoplay.__version__}\n" in text_of(ROOT / "CITATION.cff")
