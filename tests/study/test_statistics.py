"""The study's statistics against statsmodels, and its error rates in simulation."""

from collections import Counter

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from counterplay.study import statistics as ours
from counterplay.study.gates import within_margin
from counterplay.study.power import simulate
from counterplay.study.thresholds import Thresholds

p_values = st.lists(st.floats(0, 1), min_size=1, max_size=14)


@pytest.fixture
def clustered():
    """Right and wrong answers in twenty unequal families, and a cluster-robust fit of their mean."""
    rng = np.random.default_rng(0)
    family = np.repeat(np.arange(20), rng.choice([24, 36], 20))
    right = (rng.random(len(family)) < rng.beta(4, 3, 20)[family]).astype(float)
    fit = sm.OLS(right, np.ones(len(right))).fit(cov_type="cluster", cov_kwds={"groups": family}, use_t=True)
    return np.stack([np.bincount(family, right), np.bincount(family)], axis=1), fit


def test_the_cluster_bootstrap(clustered):
    totals, fit = clustered
    estimate = ours.cluster_bootstrap(totals, ours.ratio, 10_000)
    assert estimate.value == pytest.approx(fit.params[0])
    assert estimate.error == pytest.approx(fit.bse[0], rel=0.02)
    assert estimate.interval() == pytest.approx(tuple(fit.conf_int()[0]), abs=0.002)


def test_the_design_effect(clustered):
    totals, fit = clustered
    rate = fit.params[0]
    assert ours.design_effect(totals) == pytest.approx(fit.bse[0] ** 2 / (rate * (1 - rate) / fit.nobs))


def test_the_batched_bootstrap_is_the_same_bootstrap():
    means = np.random.default_rng(0).random((20, 3))
    singly = [ours.cluster_bootstrap(np.stack([m, np.ones(20)], axis=1), ours.ratio, 10_000) for m in means.T]
    assert ours.bootstrap_of_means(means, 10_000).error == pytest.approx([each.error for each in singly])


@pytest.mark.parametrize("shift", [0, 0.05, 0.07, 0.09, -0.12])
def test_the_family_t_and_the_equivalence_test(shift):
    means = np.random.default_rng(1).normal(shift, 0.1, 20)
    estimate, theirs = ours.family_t(means), DescrStatsW(means)
    assert estimate.p_two_sided() == pytest.approx(theirs.ttest_mean()[1])
    assert estimate.p_greater() == pytest.approx(theirs.ttest_mean(alternative="larger")[1])
    assert within_margin(estimate, Thresholds()) == (theirs.ttost_mean(-0.1, 0.1)[0] < 0.05)


def test_zero_error_gives_certainty():
    estimates = ours.Estimate(np.array([0, 1e-17, 0.2, -0.2]), np.zeros(4), 19)
    assert estimates.p_two_sided().tolist() == [1, 1, 0, 0]
    assert estimates.p_greater().tolist() == [1, 1, 0, 1]


@given(st.floats(0, 1), st.floats(1, 1000))
def test_wilson(rate, size):
    assert ours.wilson(rate, size) == pytest.approx(
        proportion_confint(rate * size, size, method="wilson"), abs=1e-7
    )


def test_holm_and_benjamini_hochberg(monkeypatch):
    # statsmodels collects garbage in each Holm call, which would take most of this test's time.
    monkeypatch.setattr("gc.collect", lambda: 0)

    @given(p_values)
    def agree(values):
        rejected, adjusted, _ = ours.holm(np.array(values), 0.05)
        theirs = multipletests(values, 0.05, "holm")
        assert (rejected.tolist(), adjusted.tolist()) == (theirs[0].tolist(), pytest.approx(theirs[1]))
        assert ours.benjamini_hochberg(values) == pytest.approx(multipletests(values, method="fdr_bh")[1])

    agree()


def test_holm_widens_intervals_by_rank_and_stops_at_the_first_failure():
    rejected, _, levels = ours.holm(np.array([0.04, 0.001, 0.03]), 0.05)
    assert rejected.tolist() == [False, True, False]
    assert levels == pytest.approx([0.95, 1 - 0.05 / 3, 0.975])


def test_two_samples_are_compared():
    distance, _, p_value = ours.two_sample_fit(Counter(a=60, b=40), Counter(a=40, b=60))
    assert (distance, p_value) == pytest.approx((0.2, stats.chi2.sf(8, 1)))


@pytest.mark.parametrize(("spread", "mirrored"), [(0, True), (0.1, True), (0, False), (0.1, False)])
def test_false_positives_stay_under_six_percent(spread, mirrored):
    rates = simulate(0, spread, 10_000, np.random.default_rng(0), mirrored=mirrored)
    assert 0.03 < rates["any_rejection"] < 0.06
    assert rates["positive"] == pytest.approx(0.024, abs=0.006)
    assert rates["supported"] < 0.002


@pytest.mark.parametrize(
    ("gain", "spread", "published"),
    [
        (0.15, 0, (0.99, 0.51, 0.84, 0.24)),
        (0.15, 0.1, (0.93, 0.51, 0.73, 0.24)),
        (0.20, 0, (1.00, 0.96, 0.99, 0.44)),
        (0.25, 0, (1.00, 0.99, 1.00, 0.49)),
    ],
)
def test_the_power_table(gain, spread, published):
    designs = [
        simulate(gain, spread, 2_000, np.random.default_rng(0), mirrored=each) for each in (True, False)
    ]
    rates = tuple(design[key] for design in designs for key in ("positive", "supported"))
    # Three standard errors of 2,000 simulations.
    assert rates == pytest.approx(published, abs=0.034)
