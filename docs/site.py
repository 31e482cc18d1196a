"""What the site adds to Sphinx: entries for settings, links from code, and checks of the pages."""

import re
from pathlib import Path
from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx import addnodes
from sphinx.directives import ObjectDescription
from sphinx.util import logging
from sphinx.util.nodes import make_refnode

from docs.links import Names, games_of, remote_files

_PHONE_CHARACTERS, _PAGE_CHARACTERS = 36, 75  # So many fit across a table.


def setup(app):
    app.add_crossref_type("entry-target", "entry")
    app.add_directive("entry", Entry)
    app.connect("doctree-resolved", _link_code)
    app.connect("doctree-resolved", _label_wide_tables)
    app.connect("build-finished", _refuse_remote_files)


class Entry(ObjectDescription):
    """A setting, a part or an option. Its `path` is its anchor, and its name in a search."""

    option_spec: ClassVar = {"path": directives.unchanged_required, "takes": directives.unchanged}

    def handle_signature(self, sig, signode):
        name, equals, default = sig.partition(" = ")
        signode += addnodes.desc_name(name, name)
        signode += nodes.inline(text=equals + default, classes=["entry-default"])
        if takes := self.options.get("takes"):
            signode += nodes.inline(text=f" {takes}", classes=["entry-takes"])
        return name

    def add_target_and_index(self, name, sig, signode):
        path = self.options["path"]
        signode["ids"].append(path)
        self.env.domains.standard_domain.note_object("entry-target", path, path, signode)


def _link_code(app, doctree, page):
    domains = app.env.domains
    python = {k: each[:2] for k, each in domains.python_domain.objects.items() if not each.aliased}
    entries = {
        path: place
        for (kind, path), place in domains.standard_domain.objects.items()
        if kind == "entry-target"
    }
    names, places = Names(python, entries), python | entries
    games = games_of(page.rpartition("/")[2]) or games_of(doctree.astext())
    for code in list(doctree.findall(nodes.literal)):
        around = list(_ancestors(code))
        in_link = any(isinstance(each, nodes.reference | nodes.title) for each in around)
        if in_link or _is_local(code, around):
            continue
        if name := names.find(code.astext(), games):
            link = make_refnode(app.builder, page, *places[name], code.deepcopy(), name)
            code.replace_self(link)


def _ancestors(node):
    while node := node.parent:
        yield node


def _is_local(code, around):
    """Whether it names the entry that it stands in, or one of that entry's own options."""
    entries = [each for each in around if isinstance(each, addnodes.desc)]
    if not entries:
        return False
    kinds = addnodes.desc_name | addnodes.desc_parameter
    own = entries[-1].findall(lambda node: isinstance(node, kinds))
    return _first_word(code) in map(_first_word, own)


def _first_word(node):
    return re.split(r"[ =]", node.astext())[0]


def _label_wide_tables(_app, doctree, _page):
    """A phone shows each row of a wide table as a list, where a cell needs its column's name."""
    for table in doctree.findall(nodes.table):
        head, *rows = table.findall(nodes.row)
        words = [
            " ".join(cell.astext() for cell in each).split()
            for each in zip(head, *rows, strict=False)
        ]
        least_width = sum(max(map(len, each), default=0) + 1 for each in words)
        if least_width > _PAGE_CHARACTERS:
            table["classes"].append("crowded")
        if least_width > _PHONE_CHARACTERS:
            table["classes"].append("wide")
            for row in rows:
                for heading, cell in zip(head[1:], row[1:], strict=False):
                    if heading.astext() and cell.astext():
                        cell.insert(0, nodes.inline(text=heading.astext(), classes=["column-name"]))


def _refuse_remote_files(app, _error):
    for path in sorted(Path(app.outdir).rglob("*")):
        if path.suffix in (".html", ".css"):
            for address in remote_files(path.read_text(encoding="utf-8")):
                logging.getLogger(__name__).warning(f"{path} loads {address} from the network")
