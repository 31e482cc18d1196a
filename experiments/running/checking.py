"""When a study's trials are checked: stored ones before it runs, and the first new ones after."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from evoplay.cli import notify
from experiments.planning.plan import StudyPlan
from experiments.running.replay import (
    Evidence,
    look_for_edits,
    refuse_copies,
    replay_new,
    replay_stored,
    replay_unhashed,
)
from experiments.running.session import Session
from experiments.store.folder import FolderContents, Takeover, check_folder, without_stale
from experiments.store.manifest import write_manifest
from experiments.wording import listed

_UNSEEDED = (
    "A trial of {} does not follow its seed: run again, it gave another result. The trials are "
    "still a fair sample, but nobody can repeat them. Give the trial's seed to any generator "
    "that you make, and to any process that you start."
)


def checked_takeover(
    plan: StudyPlan, folder: Path, session: Session, *, rerun: bool, replay: bool = True
) -> Takeover:
    """What running the study would mean, once its stored trials have been checked."""
    takeover = check_folder(folder, plan.manifest, plan.leeway, rerun=rerun)
    cases: dict[str, Evidence] = {}
    for setup in takeover.manifest.setups:
        if plan.packages[setup.name].is_foreign or setup.name not in takeover.same_versions:
            shorter = takeover.extended.get(setup.name)
            case = Evidence.of(folder, setup) or (
                shorter and Evidence.of(folder, shorter, is_shorter=True)
            )
            cases |= {setup.name: case} if case else {}
    look_for_edits(cases, session.ask)
    if replay:
        replay_stored(cases, session.ask)
        own = {name: case for name, case in cases.items() if case.setup.own_code}
        replay_unhashed(own, session.ask, folder)
    return _with_findings(takeover, cases, folder, rerun=rerun)


def check_new(
    plan: StudyPlan,
    folder: Path,
    before: FolderContents,
    takeover: Takeover,
    session: Session,
    resumed: set[str],
) -> None:
    """Whether the user's setups that had no trials to replay before follow their seeds."""
    foreign = [each for each in plan.manifest.setups if plan.packages[each.name].is_foreign]
    new = [each for each in foreign if not any(before.done[each.name])]
    found = {each.name: Evidence.of(folder, each) for each in new}
    cases = {name: case for name, case in found.items() if case and name not in takeover.extended}
    # If the hosts had other values than this process, each import may give new ones.
    is_as_here = all(
        each.get("code") == plan.packages[name].hashes
        for name, case in cases.items()
        for each in case.origins
    )
    look_for_edits(cases, session.ask, afresh=not is_as_here)
    # A trial that went on from a checkpoint may differ because that was stale.
    replay_stored({name: cases[name] for name in cases if name in resumed}, session.ask)
    replay_new({name: cases[name] for name in cases if name not in resumed}, session.ask)
    checked = _with_findings(Takeover(plan.manifest), cases, folder, rerun=False)
    if checked.manifest != plan.manifest:
        write_manifest(folder, checked.manifest)
    for setup in checked.manifest.setups:
        refuse_copies(folder, setup, plan.manifest.seed_of)
    for notice in checked.notices:
        notify(notice)


def _with_findings(
    takeover: Takeover, cases: Mapping[str, Evidence], folder: Path, *, rerun: bool
) -> Takeover:
    causes = {name: case.cause for name, case in cases.items() if case.cause}
    unseeded = [
        repr(name)
        for name, case in cases.items()
        if not (case.cause or case.follows_its_seed)
        and case.setup.headline.column not in case.setup.unrepeatable
    ]
    setups = [
        each.model_copy(update={"unrepeatable": sorted(cases[each.name].unrepeatable)})
        if each.name in cases
        else each
        for each in takeover.manifest.setups
    ]
    manifest = takeover.manifest.model_copy(update={"setups": setups})
    notices = [*takeover.notices, *[_UNSEEDED.format(listed(unseeded))] * bool(unseeded)]
    takeover = dataclasses.replace(takeover, manifest=manifest, notices=notices)
    return without_stale(takeover, causes, folder, rerun=rerun)
