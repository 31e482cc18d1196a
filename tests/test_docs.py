import importlib
import re

import pytest

import evoplay
import mastermind
import othello_gp
from docs.public import MODULES, ROOT
from evoplay.plugins import is_built_in
from evoplay.registry import Registry
from othello_gp.trees.languages import LANGUAGES

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages_with(r"\]\(")
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", text_of(page), flags=re.S | re.M)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


@pytest.mark.parametrize("package", MODULES)
def test_every_public_name_exists_and_is_listed(package):
    module, listed = importlib.import_module(package), text_of(ROOT / "docs" / "api.md")
    section = listed.partition(f"## `{package.partition('.')[0]}`")[2].partition("\n## ")[0]
    for name in module.__all__:
        assert getattr(module, name) is not None
        assert re.search(rf"`{name}\b", section), name


def test_the_table_of_methods_has_every_part_with_its_module():
    rows = re.findall(r"^\|.*\|(.*)\| `([\w.]+)` \|$", text_of(ROOT / "docs" / "methods.md"), re.M)
    listed = {(name, module) for names, module in rows for name in re.findall(r"`(.*?)`", names)}
    exported = [getattr(game, name) for game in (mastermind, othello_gp) for name in game.__all__]
    for registry in [LANGUAGES, *(each for each in exported if isinstance(each, Registry))]:
        for name, function in registry.items():
            assert (name, function.__module__) in listed or not is_built_in(function)


def test_the_citation_has_this_version():
    assert f"\nversion: {evoplay.__version__}\n" in text_of(ROOT / "CITATION.cff")
