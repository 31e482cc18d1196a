"""Keeping a study in its run folder, so that the folder alone can repeat it."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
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
from experiments.planning.resolving import Resolved
from experiments.problem import Trial
from experiments.running.isolation import DIED
from experiments.running.rebuilding import MOST_SECONDS, Recipe
from experiments.running.session import Pool
from experiments.store.kept_study import Kept, KeptPart, data_of, write_kept
from experiments.store.plain import digest
from experiments.store.trial_files import StoredTrial
from experiments.wording import listed, printable

_NOT_KEPT = (
    "The run folder cannot keep this study, so it cannot repeat itself: {}. The trials are not "
    'affected. A function in a file of its own, named as "file.py:function", can be kept.'
)


def studies_to_keep(plan: StudyPlan, pool: Pool) -> list[Kept]:
    """What the folder is to keep. If it cannot keep the study, the user is told now."""
    kept = []
    for part in plan.parts:
        trials = {each.setup.name: each.setup.trials for each in part.samples}
        try:
            found, code = _kept_again(part) if part.document.kept else _Keeper(part).kept(pool)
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

    def __init__(self, part: PlannedPart) -> None:
        self._part, self._layout, self._script = part, Layout(part.document.root), Script()
        self._packages = [each.package for each in part.samples]
        imported = (name for each in self._packages for name in each.imported)
        self._modules = {name: vars(sys.modules[name]) for name in imported if name in sys.modules}
        namespaces = {SCRIPT: self._script.namespace} | self._modules
        self._encoder = Encoder(self._layout, namespaces, is_a_file=bool(part.document.file))

    def kept(self, pool: Pool) -> Kept:
        values, overrides = self._encoder.encode([self._part.values, self._part.overrides])
        excerpt = self._excerpt()
        code = {EXCERPT_FILE: excerpt.encode()} if excerpt else {}
        data, import_path = dict(self._part.data), []
        for sample, rebuilt in self._rebuilt(excerpt, pool):
            _check(sample, rebuilt)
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
        names += [name for each in self._packages for name in each.script_names]
        entries = [name for each in self._packages for name in each.entries]
        return self._script.excerpt(names, entries) if names or entries else ""

    def _rebuilt(self, excerpt: str, pool: Pool) -> Iterable[tuple[Resolved, StoredTrial]]:
        """What the kept study gives, on this machine, where the user's files are."""
        kinds, folder, tasks = self._one_of_each_kind(), self._part.document.folder, []
        with pool.on_this_machine() as here:
            for number, (sample, draft) in enumerate(kinds):
                recipe = Recipe(draft, excerpt, self._layout, folder)
                tasks.append(
                    here.task(
                        sample.setup,
                        sample.package,
                        Trial(number, 0),
                        kind="rebuild",
                        recipe=recipe,
                    )
                )
            return zip((sample for sample, _ in kinds), here.probe(tasks), strict=True)

    def _one_of_each_kind(self) -> list[tuple[Resolved, Draft]]:
        """Of the setups that may need a user's code, since a grid has many. Drafts are encoded."""
        kinds: dict[str, tuple[Resolved, Draft]] = {}
        for sample in self._part.samples:
            package, before = sample.package, len(self._encoder.names)
            layers = self._encoder.encode([each.values for each in sample.draft.layers])
            paths = list(filter(plugins.is_import_path, _texts(layers)))
            names = [
                each for each in self._encoder.names[before:] if plugins.is_users_module(each[0])
            ]
            if package.needs_clean_process or paths or names:
                kind = digest([package.files.modules, list(package.hashes), paths, names])
                encoded = [Layer((), each) for each in layers]
                kinds.setdefault(
                    kind, (sample, dataclasses.replace(sample.draft, layers=encoded, ranges=()))
                )
        return list(kinds.values())


def _check(sample: Resolved, rebuilt: StoredTrial) -> None:
    """What the kept study gave must be what the caller has."""
    package, setup = sample.package, sample.setup
    if rebuilt.error == DIED:
        raise NotKeptError(f"making {setup.name!r} again crashes or takes over {MOST_SECONDS} s")
    if rebuilt.error:
        raise NotKeptError(f"in {setup.name!r}, {rebuilt.error.removeprefix('NotKeptError: ')}")
    changed = setup.model_copy(update={"settings": rebuilt.row["settings"]}).changes_since(setup)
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
