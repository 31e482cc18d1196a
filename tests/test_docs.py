import importlib
import re
import shlex

import pytest

import evoplay
from docs import generated
from docs.public import MODULES, ROOT
from tests.test_reference import built_in_parts

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIALS = [page for page in PAGES if page.parent.name == "tutorials"]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", text_of(page), re.S | re.M)


def pages_with(pattern, among=PAGES):
    pages = [page for page in among if re.search(pattern, text_of(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.mark.slow
@pages_with("```sh", TUTORIALS)
def test_a_tutorial_prints_what_it_shows(page, python, tmp_path):
    """A block of text shows lines that the commands above it print. "..." stands for others.

    A block whose first line is a comment with a file's name is added to that file.
    """
    printed = []
    for language, code in blocks_of(page):
        if named := re.match(r"# ([\w-]+\.(py|toml))\b", code):
            with (tmp_path / named[1]).open("a", encoding="utf-8") as file:
                file.write(code)
        elif language == "sh":
            runs = [python(*shlex.split(line)[1:]) for line in code.splitlines()]
            assert not any(each.returncode for each in runs), [each.stderr for each in runs]
            printed = [line.rstrip() for each in runs for line in each.stdout.splitlines()]
        else:
            assert [line for line in code.splitlines() if line not in ("...", *printed)] == []


@pages_with("```python", [page for page in PAGES if page not in TUTORIALS])
def test_the_python_examples_run(page, python, tmp_path):
    script = [code for language, code in blocks_of(page) if language == "python"]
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


@pages_with(r"\]\(")
def test_a_link_to_a_whole_page_is_labelled_with_its_title(page):
    for label, file in re.findall(r"\[([^]]*)\]\(([^):#]*\.md)\)", text_of(page)):
        title = text_of(page.parent / file).partition("\n")[0].removeprefix("# ")
        assert " ".join(label.split()) == title or file.endswith("README.md")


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
