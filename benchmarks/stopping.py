"""Sequential studies on made-up trials whose true effects are known: a part of `calibration`."""

import bisect
import functools

import numpy as np
from scipy import stats

from experiments.analysis.difference import difference, holm, holm_levels, p_equivalent
from experiments.analysis.estimates import ALPHA
from experiments.analysis.looks import Look
from experiments.planning.study import Sequential


def sequential(baseline, others, sizes, margin):
    """For each row of `others`: its trials, the sign of any difference found, and equivalence.

    The tests check that a real study stops in the same way. A p that the t test alone shows to be
    above 5% is taken as 1, which changes no verdict and spares the exact tests.
    """
    count = len(others)
    trials, signs = np.zeros(count, int), np.zeros(count)
    p, p_within, is_open = np.ones(count), np.ones(count), np.ones(count, bool)
    for size in sizes:
        look, (apart, within) = (
            Look(sizes, size),
            _t_tests(others[:, :size] - baseline[:size], margin),
        )
        for each in np.flatnonzero(is_open):
            samples = others[each, :size], baseline[:size]
            trials[each], signs[each] = size, np.sign(samples[0].mean() - samples[1].mean())
            p[each] = p_within[each] = 1
            if apart[each] <= look.level(ALPHA):
                p[each] = difference(*samples, paired=True, look=look).p
            if within[each] <= look.level(2 * ALPHA) / 2:
                p_within[each] = p_equivalent(*samples, margin, paired=True, look=look)
        differs, equivalent = holm(p) <= ALPHA, holm(p_within) <= ALPHA
        if not (is_open := is_open & ~differs & ~equivalent).any():
            break
    return trials, signs * differs, equivalent


def _t_tests(differences, margin):
    size, mean = differences.shape[-1], differences.mean(axis=-1)
    error = differences.std(axis=-1, ddof=1) / np.sqrt(size)
    with np.errstate(divide="ignore", invalid="ignore"):
        tails = stats.t.sf([abs(mean) / error, (margin - abs(mean)) / error], size - 1)
    return np.nan_to_num(2 * tails[0]), np.nan_to_num(tails[1])


def _drawn(studies, draw, draw_baseline, effects, most):
    rng = np.random.default_rng(0)
    for _ in range(studies):
        yield draw_baseline(rng, most), draw(rng, (len(effects), most)) + np.array(effects)[:, None]


@functools.cache
def outcomes(studies, draw, draw_baseline, effects, margin, most):
    """By study and comparison: the trials, the signs and the equivalences."""
    sizes = tuple(Sequential(least=10, most=most).looks)
    samples = _drawn(studies, draw, draw_baseline, effects, most)
    return np.array([sequential(*each, sizes, margin) for each in samples]).transpose(1, 0, 2)


def false_claims(*case):
    _, signs, _ = outcomes(*case)
    return int(((signs != 0) & (signs != np.sign(case[3]))).any(axis=1).sum())


def false_equivalences(*case):
    *_, equivalent = outcomes(*case)
    return int(((equivalent == 1) & (np.abs(case[3]) >= case[4])).any(axis=1).sum())


def covered(studies, draw, draw_baseline, effects, margin, most):
    """The studies whose interval holds the true difference, for the comparison with the fewest."""
    sizes, hits = tuple(Sequential(least=10, most=most).looks), np.zeros(len(effects), int)
    trials, _, equivalent = outcomes(studies, draw, draw_baseline, effects, margin, most)
    for study, (baseline, others) in enumerate(_drawn(studies, draw, draw_baseline, effects, most)):
        looks = [Look(sizes, int(each)) for each in trials[study]]
        found = [
            difference(other[: look.trials], baseline[: look.trials], paired=True, look=look)
            for other, look in zip(others, looks, strict=True)
        ]
        for each, level in enumerate(holm_levels([one.p for one in found])):
            gap = found[each].interval(looks[each].level(level))
            gap = gap.within(-margin, margin) if equivalent[study, each] else gap
            hits[each] += gap.low <= effects[each] <= gap.high
    return int(hits.min())


def _is_right(effects, margin, signs, equivalent):
    """Whether a verdict is true."""
    has_sign, is_within = signs == np.sign(effects), np.abs(effects) < margin
    return (has_sign & (signs != 0)) | (is_within & (equivalent == 1))


def savings(studies, draw, draw_baseline, effects, margin, most):
    """The share of true verdicts, the mean trials of a study, and those of a fixed design.

    That is the smallest with as many true verdicts, by plain t tests with Holm's correction.
    """
    trials, signs, equivalent = outcomes(studies, draw, draw_baseline, effects, margin, most)
    power = _is_right(np.array(effects), margin, signs, equivalent).mean()
    samples = _drawn(studies, draw, draw_baseline, effects, most)
    differences = np.array([others - baseline for baseline, others in samples])

    def fixed_power(size):
        differs, within = (
            [holm(row) <= ALPHA for row in p] for p in _t_tests(differences[..., :size], margin)
        )
        found = np.sign(differences[..., :size].mean(axis=-1)) * differs
        return _is_right(np.array(effects), margin, found, np.array(within)).mean()

    size = bisect.bisect_left(range(most), power, lo=2, key=fixed_power)
    return power, trials.sum(axis=1) + trials.max(axis=1), size * (len(effects) + 1)
