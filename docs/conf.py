"""The site, which `make site` builds with Sphinx.

Its source is the whole repository, so that links to the README and the notebooks work as they do
in a clone.
"""

import inspect
import re
import textwrap
from pathlib import Path

import evoplay
from docs.generated import PAGES, about, text_of
from docs.public import PUBLIC, public_members, public_objects
from evoplay.registry import Registry

# The sidebar. A page that is missing here fails the build.
CONTENTS = {
    "Start": ["Installing, and limits <../README>"],
    "Tutorials": [
        f"tutorials/{page}"
        for page in ("strong-player", "coursework", "own-operator", "reading-a-report")
    ],
    "Recipes": [
        *(f"recipes/{page}" for page in ("operators", "primitives", "runs", "coevolution")),
        *(f"recipes/{page}" for page in ("studies", "results", "clusters", "playing")),
    ],
    "Notebooks": ["../notebooks/*"],
    "Explanations": ["explanations/*", "glossary"],
    "Reference": [*(f"reference/{page}" for page in (*PAGES, "files", *PUBLIC)), "api"],
    "Evidence": ["evidence/*", "methods"],
    "Project": ["architecture", "../CHANGELOG", "../CONTRIBUTING"],
}

project = html_title = "evoplay"
release = evoplay.__version__
root_doc = "docs/index"
include_patterns = ["docs/**", "notebooks/*.ipynb", "README.md", "CHANGELOG.md", "CONTRIBUTING.md"]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "docs.site"]

smartquotes_action = "D"  # Only dashes. A value in quotes must stay valid when it is copied.
myst_heading_anchors = 4
myst_enable_extensions = ["colon_fence"]
myst_update_mathjax = False
# Widgets and LaTeX would need scripts from the network, so an output shows as a picture or as text.
nb_ipywidgets_js = {}
nb_mime_priority_overrides = [
    ("html", kind, None) for kind in ("application/vnd.jupyter.widget-view+json", "text/latex")
]
nb_execution_mode = "off"  # The tests run the notebooks. The site shows their saved outputs.

default_role = "literal"  # Docstrings mark code as Markdown does.
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False


def setup(app):
    app.connect("source-read", _complete_page)
    app.connect("build-finished", _write_front_door)


def _complete_page(_app, name, source):
    # A folder is no page, so a link to the notebooks leads to the first.
    source[0] = re.sub(r"(\]\([./]*notebooks)\)", r"\1/1-mastermind.ipynb)", source[0])
    if name == root_doc:
        for caption, pages in CONTENTS.items():
            lines = ["```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages, "```"]
            source[0] += "\n" + "\n".join(lines) + "\n"
    elif (page := name.removeprefix("docs/reference/")) in PAGES:
        for_a_clone = r"`make site`\s+completes[^.]*\.\s+"
        source[0] = re.sub(for_a_clone, "", source[0]) + text_of(page)
    elif page in PUBLIC:
        for module in PUBLIC[page]:
            entries = [_entry(*each) for each in public_objects(module)]
            source[0] += "\n\n".join(["", f".. currentmodule:: {module}", *entries])


def _entry(name, value):
    if isinstance(value, Registry):
        entries = ", ".join(f'`"{entry}"`' for entry in value) or "none"
        text = f"A registry: `@{name}.register(name)` adds yours. Built in: {entries}."
        return f".. data:: {name}\n\n" + textwrap.indent(f"{about(value)}\n\n{text}", "   ")
    if inspect.isclass(value):
        members = ", ".join(public_members(value))
        return f".. autoclass:: {name}" + (
            f"\n   :members: {members}\n   :undoc-members:" if members else ""
        )
    return f".. autofunction:: {name}"


def _write_front_door(app, _error):
    page = f'<!doctype html><meta http-equiv="refresh" content="0; url={root_doc}.html">\n'
    Path(app.outdir, "index.html").write_text(page, encoding="utf-8")
