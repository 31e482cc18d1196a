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
from experiments.planning.plan import PlannedPart, StudyPlan
from experiments.running.isolation import DIED
from experiments.running.rebuilding import MOST_SECONDS, Recipe
from experiments.running.session import Session
from experiments.store.kept_study import Kept, KeptPart, with_trials_data, write_kept
from experiments.store.plain import digest
from experiments.wording import listed, printable

_NOT_KEPT = (
    "The run folder cannot keep this study, so it cannot repeat itself: {}. The trials are not "
    'affected. A function in a file of its own, named as "file.py:function", can be kept.'
)


def studies_to_keep(plan: StudyPlan, session: Session) -> list[Kept]:
    """What the folder is to keep. If that is not the study, the user is told now."""
    kept = []
    for part in plan.parts:
        trials = {
            each.name: each.trials for each in plan.manifest.setups if each.name in part.drafts
        }
        blank = KeptPart(name=part.document.name, trials=trials)
        try:
            found = (
                _kept_again(part, blank)
                if part.document.kept
                else _kept(part, blank, plan, session)
            )
            _refuse_home(found)
        except NotKeptError as error:
            why = without_home(str(error))
            notify(_NOT_KEPT.format(printable(why)))
            found = blank.model_copy(update={"why_not_kept": why}), {}
        kept.append(found)
    return kept


def keep(kept: list[Kept], plan: StudyPlan, folder: Path) -> None:
    """With the files that the trials have read so far: data by name, and modules in full."""
    now: list[Kept] = []
    for (part, code), planned in zip(kept, plan.parts, strict=True):
        part = with_trials_data(
            part.model_copy(update={"code": dict.fromkeys(code, "")}), folder, plan.manifest
        )
        late = dict(_late_modules(part.data, planned.document.root))
        data = {name: each for name, each in part.data.items() if name not in late}
        now.append((part.model_copy(update={"data": data}), {**code, **late}))
    write_kept(folder, now)


def _late_modules(read: Mapping[str, str], root: Path) -> Iterator[tuple[str, bytes]]:
    for name, hashed in read.items():
        file = path_of(name, root)
        is_code = name.endswith(".py") and is_near(name) and file.is_file()
        if is_code and file_hash(file) == hashed and not _shows_home(text := file.read_bytes()):
            yield name, text


def _kept_again(part: PlannedPart, blank: KeptPart) -> Kept:
    """A study from a run folder. Only its overrides can be new."""
    assert part.document.kept
    earlier, code = part.document.kept
    new = {
        key: each
        for key, each in part.overrides.items()
        if part.document.overrides.get(key, part) is not each
    }
    encoder = Encoder(Layout(part.document.root), {}, is_a_file=False)
    overrides = {
        key: (earlier.overrides or {}).get(key) for key in part.overrides
    } | encoder.encode(new)
    for module, name in encoder.names:
        if plugins.is_users_module(module):
            raise NotKeptError(f"{name} is new code, given to a study from a run folder")
    update = {
        "overrides": overrides or None,
        "trials": blank.trials,
        "data": earlier.data | part.data,
    }
    return earlier.model_copy(update=update), code


def _kept(part: PlannedPart, blank: KeptPart, plan: StudyPlan, session: Session) -> Kept:
    document, layout, script = part.document, Layout(part.document.root), Script()
    packages = [plan.packages[name] for name in part.drafts]
    imported = list(dict.fromkeys(name for each in packages for name in each.imported))
    namespaces = {SCRIPT: script.namespace} | {
        name: vars(sys.modules[name]) for name in imported if name in sys.modules
    }
    encoder = Encoder(layout, namespaces, is_a_file=document.file is not None)
    values, overrides = encoder.encode([part.values, part.overrides])
    names = [name for module, name in encoder.names if module == SCRIPT]
    names += [name for each in packages for name in each.script_names]
    excerpt = (
        script.excerpt(names, [name for each in packages for name in each.entries])
        if any(each.needs_clean_process for each in packages) or names
        else ""
    )
    code = {EXCERPT_FILE: excerpt.encode()} if excerpt else {}
    data, import_path = dict(part.data), []
    for found in _rebuilt(_recipes(part, plan, encoder, excerpt, layout), plan, session):
        data |= found["data"]
        for root, file in found["code"]:
            import_path.append(place := layout.place(Path(root)))
            code[Path(place, Path(file).relative_to(root)).as_posix()] = _text_of(Path(file))
    update = {
        "values": values,
        "overrides": overrides or None,
        "folder": layout.place(document.folder or Path.cwd()),
        "import_path": list(dict.fromkeys(import_path)),
        "imports": imported,
        "data": data,
    }
    return blank.model_copy(update=update), code


def _recipes(
    part: PlannedPart, plan: StudyPlan, encoder: Encoder, excerpt: str, layout: Layout
) -> dict[str, Recipe]:
    """For the setups that may need a user's code: one of each kind, since a grid has many."""
    recipes: dict[Any, Recipe] = {}
    for name, draft in part.drafts.items():
        package, known = plan.packages[name], len(encoder.names)
        layers = [Layer(each.place, encoder.encode(each.values)) for each in draft.layers]
        paths = sorted(
            each
            for each in _texts([each.values for each in layers])
            if plugins.is_import_path(each)
        )
        names = encoder.names[known:]
        if (
            package.needs_clean_process
            or paths
            or any(plugins.is_users_module(module) for module, _ in names)
        ):
            kind = digest([package.files.modules, list(package.hashes), paths, names])
            recipes.setdefault(
                kind,
                Recipe(
                    dataclasses.replace(draft, layers=layers), excerpt, layout, part.document.folder
                ),
            )
    return {each.draft.name: each for each in recipes.values()}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _rebuilt(
    recipes: Mapping[str, Recipe], plan: StudyPlan, session: Session
) -> Iterator[dict[str, Any]]:
    """What each recipe gives in a clean process, which must be what the caller has."""
    setups = {each.name: each for each in plan.manifest.setups}
    for name, trial in session.rebuild(recipes).items():
        if trial.error == DIED:
            raise NotKeptError(
                f"the statements that make {name!r} crash or take over {MOST_SECONDS} seconds"
            )
        if trial.error:
            raise NotKeptError(f"in {name!r}, {trial.error.removeprefix('NotKeptError: ')}")
        package = plan.packages[name]
        changed = (
            [] if package.is_as_in_files else changed_names(package.hashes, trial.row["hashes"])
        )
        changed = changed or setups[name].model_copy(
            update={"settings": trial.row["settings"]}
        ).changes_since(setups[name])
        if changed:
            names = listed(changed, most=3)
            raise NotKeptError(f"its source alone does not give the same {names}")
        yield trial.row


def _text_of(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise NotKeptError(f"{file.name} cannot be read: {error.strerror}") from None


def _refuse_home(kept: Kept) -> None:
    part, code = kept
    texts = {
        "the study": json.dumps([part.values, part.overrides], ensure_ascii=False).encode(
            errors="replace"
        ),
        **code,
    }
    for name, text in texts.items():
        if _shows_home(text):
            what = "your script" if name == EXCERPT_FILE else name
            raise NotKeptError(f"{what} spells out your home folder; write a relative path there")


def _shows_home(text: bytes) -> bool:
    readable = text.decode(errors="replace")
    return without_home(readable) != readable
