"""Keeping a study in its run folder, so that the folder alone can repeat it."""

import dataclasses
import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from evoplay import plugins
from evoplay.assignments import Layer
from evoplay.cli import notify
from experiments.own_code.encoding import SCRIPT, Encoder, NotKeptError
from experiments.own_code.observing import file_hash
from experiments.own_code.paths import Layout, is_near, path_of, without_home
from experiments.own_code.script import EXCERPT_FILE, Script
from experiments.own_code.survey import changed_names
from experiments.planning.drafts import Draft
from experiments.planning.plan import PlannedPart, StudyPlan
from experiments.running.isolation import DIED
from experiments.running.rebuilding import MOST_SECONDS, Recipe
from experiments.running.session import Session
from experiments.store.kept_study import Kept, KeptPart, data_of, write_kept
from experiments.store.plain import digest
from experiments.store.trial_files import StoredTrial
from experiments.wording import listed, printable

_NOT_KEPT = (
    "The run folder cannot keep this study, so it cannot repeat itself: {}. The trials are not "
    'affected. A function in a file of its own, named as "file.py:function", can be kept.'
)


def studies_to_keep(plan: StudyPlan, session: Session) -> list[Kept]:
    """What the folder is to keep. If it cannot keep the study, the user is told now."""
    kept = []
    for part in plan.parts:
        trials = {s.name: s.trials for s in plan.manifest.setups if s.name in part.drafts}
        try:
            found, code = (
                _kept_again(part) if part.document.kept else _Keeper(part, plan).kept(session)
            )
            _refuse_home(found, code)
        except (NotKeptError, RecursionError) as error:
            why = without_home(str(error))
            notify(_NOT_KEPT.format(printable(why)))
            found, code = KeptPart(why_not_kept=why), {}
        kept.append((found.model_copy(update={"trials": trials}), code))
    return kept


def keep(kept: list[Kept], plan: StudyPlan, folder: Path) -> None:
    """With the files that the trials have read so far: data by name, and modules in full."""
    now: list[Kept] = []
    for (part, code), planned in zip(kept, plan.parts, strict=True):
        read = data_of(part, folder, plan.manifest)
        code = dict(_late_modules(read, planned.document.root)) | dict(code)
        data = {name: each for name, each in read.items() if name not in code}
        now.append((part.model_copy(update={"data": data}), code))
    write_kept(folder, now)


class _Keeper:
    """Writes down a study that came from a file or a dict, and checks it in a clean process."""

    def __init__(self, part: PlannedPart, plan: StudyPlan) -> None:
        self._part, self._layout, self._script = part, Layout(part.document.root), Script()
        self._setups = {each.name: each for each in plan.manifest.setups}
        self._packages = {name: plan.packages[name] for name in part.drafts}
        imported = (name for each in self._packages.values() for name in each.imported)
        self._modules = {name: vars(sys.modules[name]) for name in imported if name in sys.modules}
        namespaces = {SCRIPT: self._script.namespace} | self._modules
        self._encoder = Encoder(self._layout, namespaces, is_a_file=bool(part.document.file))

    def kept(self, session: Session) -> Kept:
        values, overrides = self._encoder.encode([self._part.values, self._part.overrides])
        excerpt = self._excerpt()
        code = {EXCERPT_FILE: excerpt.encode()} if excerpt else {}
        data, import_path = dict(self._part.data), []
        for name, rebuilt in session.rebuild(self._recipes(excerpt)).items():
            self._check(name, rebuilt)
            data |= rebuilt.row["data"]
            for root, file in (map(Path, each) for each in rebuilt.row["code"]):
                import_path.append(place := self._layout.place(root))
                code[Path(place, file.relative_to(root)).as_posix()] = _text_of(file)
        return KeptPart(
            name=self._part.document.name,
            values=values,
            overrides=overrides,
            folder=self._layout.place(self._part.document.folder or Path.cwd()),
            import_path=list(dict.fromkeys(import_path)),
            imports=list(self._modules),
            data=data,
        ), code

    def _excerpt(self) -> str:
        names = [name for module, name in self._encoder.names if module == SCRIPT]
        names += [name for each in self._packages.values() for name in each.script_names]
        entries = [name for each in self._packages.values() for name in each.entries]
        return self._script.excerpt(names, entries) if names or entries else ""

    def _recipes(self, excerpt: str) -> dict[str, Recipe]:
        """For the setups that may need a user's code: one of each kind, since a grid has many."""
        kinds: dict[str, Draft] = {}
        for name, draft in self._part.drafts.items():
            package, before = self._packages[name], len(self._encoder.names)
            layers = self._encoder.encode([each.values for each in draft.layers])
            paths = list(filter(plugins.is_import_path, _texts(layers)))
            names = [
                each for each in self._encoder.names[before:] if plugins.is_users_module(each[0])
            ]
            if package.needs_clean_process or paths or names:
                kind = digest([package.files.modules, list(package.hashes), paths, names])
                encoded = dataclasses.replace(draft, layers=[Layer((), each) for each in layers])
                kinds.setdefault(kind, encoded)
        folder = self._part.document.folder
        return {each.name: Recipe(each, excerpt, self._layout, folder) for each in kinds.values()}

    def _check(self, name: str, rebuilt: StoredTrial) -> None:
        """What the recipe gave must be what the caller has."""
        if rebuilt.error == DIED:
            raise NotKeptError(f"making {name!r} again crashes or takes over {MOST_SECONDS} s")
        if rebuilt.error:
            raise NotKeptError(f"in {name!r}, {rebuilt.error.removeprefix('NotKeptError: ')}")
        package, setup = self._packages[name], self._setups[name]
        changed = setup.model_copy(update={"settings": rebuilt.row["settings"]}).changes_since(
            setup
        )
        if not package.is_as_in_files:
            changed = changed_names(package.hashes, rebuilt.row["hashes"]) or changed
        if changed:
            raise NotKeptError(f"its source alone does not give the same {listed(changed, most=3)}")


def _late_modules(read: Mapping[str, str], root: Path) -> Iterator[tuple[str, bytes]]:
    for name, hashed in read.items():
        file = path_of(name, root)
        is_code = name.endswith(".py") and is_near(name) and file.is_file()
        if is_code and file_hash(file) == hashed and not _shows_home(text := file.read_bytes()):
            yield name, text


def _kept_again(part: PlannedPart) -> Kept:
    """A study from a run folder. Only its overrides can be new."""
    assert part.document.kept
    earlier, code = part.document.kept
    encoder, overrides = Encoder(Layout(part.document.root), {}, is_a_file=False), {}
    for key, value in part.overrides.items():
        is_earlier = key in earlier.overrides and part.document.overrides[key] is value
        overrides[key] = earlier.overrides[key] if is_earlier else encoder.encode(value)
    for module, name in encoder.names:
        if plugins.is_users_module(module):
            raise NotKeptError(f"{name} is new code, given to a study from a run folder")
    return earlier.model_copy(
        update={"overrides": overrides, "data": earlier.data | part.data}
    ), code


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _text_of(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise NotKeptError(f"{file.name} cannot be read: {error.strerror}") from None


def _refuse_home(part: KeptPart, code: Mapping[str, bytes]) -> None:
    study = json.dumps([part.values, part.overrides], ensure_ascii=False).encode(errors="replace")
    for name, text in {"the study": study, **code}.items():
        if _shows_home(text):
            what = "your script" if name == EXCERPT_FILE else name
            raise NotKeptError(f"{what} spells out your home folder; write a relative path there")


def _shows_home(text: bytes) -> bool:
    readable = text.decode(errors="replace")
    return without_home(readable) != readable
