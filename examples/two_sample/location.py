"""Do two samples have the same mean? A study with no instrument, no regressor and no curve."""

from scipy import stats

import regiv


def two_groups(n, rng, shift=0.0, spread=2.0, controls_for_each=3):
    """The n treated are fewer than the controls, and `spread` times as dispersed."""
    treated, controls = rng.normal(shift, spread, n), rng.standard_normal(controls_for_each * n)
    return regiv.Sample(treated, extra={"controls": controls}), regiv.Truth(functionals={"shift": shift})


def t_test(sample, request, pooled=False):
    """Welch's, or with `pooled` Student's."""
    test = stats.ttest_ind(sample.y, sample.extra["controls"], equal_var=pooled)
    return regiv.Estimate(
        functionals={"shift": sample.y.mean() - sample.extra["controls"].mean()},
        intervals={"shift": regiv.Interval(*test.confidence_interval(request.level))},
        p_values={"equal_means": test.pvalue},
    )
