"""The conformance suite of likelihoods. Each check is named after the property that it tests."""

from collections.abc import Callable

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from myocast.contracts.likelihood import Likelihood

# Positive and many SDs from 0, so that a likelihood for positive values can pass too.
OBSERVED, SD = np.array([3.0, 80.0, 0.5]), np.array([0.2, 5.0, 0.01])


def likelihood(component: Likelihood) -> list[Callable[[], None]]:
    simulated = OBSERVED + SD * np.linspace(-6, 6, 241)[:, None]

    def gives_a_value_for_each_row_and_observation() -> None:
        values = component.log_density(OBSERVED, simulated, SD)
        assert np.shape(values) == simulated.shape, f"the shape {simulated.shape} gave {np.shape(values)}"
        assert (values < np.inf).all(), "a log density must be a number or -inf"

    def integrates_to_one() -> None:
        offsets = np.sinh(np.linspace(-12, 12, 40_001))  # in SDs: fine near 0, and far enough for heavy tails
        for value, sd in zip(OBSERVED, SD, strict=True):
            observed = value + sd * offsets
            with np.errstate(all="ignore"):
                values = component.log_density(observed, np.full((1, len(observed)), value), np.full(len(observed), sd))
            total = np.trapezoid(np.nan_to_num(np.exp(values[0])), observed)
            assert abs(total - 1) < 0.01, f"the density integrates to {total:.3g} at an SD of {sd:g}"

    def prefers_a_close_simulation() -> None:
        close, far = component.log_density(OBSERVED, OBSERVED + SD * np.array([[0], [6]]), SD)
        assert (close > far).all(), "an exact match must be more probable than a miss by 6 SD"

    def takes_an_sd_for_each_row() -> None:
        sds = SD * np.linspace(1, 3, len(simulated))[:, None]
        alone = [component.log_density(OBSERVED, row[None], sd)[0] for row, sd in zip(simulated, sds, strict=True)]
        assert_allclose(component.log_density(OBSERVED, simulated, sds), alone, atol=1e-9)

    def stays_below_its_upper_bound() -> None:
        if (bound := component.upper_bound(OBSERVED, SD)) is not None:
            assert np.isfinite(bound).all(), "a bound must be finite; give None if there is none"
            for widening in 1, 1.5, 10:
                assert (component.log_density(OBSERVED, simulated, widening * SD) <= bound + 1e-9).all()

    def has_tails_that_agree_with_its_density() -> None:
        if type(component).log_tail is not Likelihood.log_tail:
            step, side = 1e-3 * SD, np.ones(len(SD))
            below, above = (np.exp(component.log_tail(OBSERVED, simulated, SD, sign * side)) for sign in (-1, 1))
            assert_allclose(below + above, 1, atol=1e-6, err_msg="the two tails must add up to 1")
            slope = (np.exp(component.log_tail(OBSERVED + step, simulated, SD, -side)) - below) / step
            assert_allclose(slope * SD, np.exp(component.log_density(OBSERVED, simulated, SD)) * SD, atol=0.01)

    def leaves_its_input_alone() -> None:
        given = OBSERVED.copy(), simulated.copy(), SD.copy()
        component.log_density(*given)
        for after, before in zip(given, (OBSERVED, simulated, SD), strict=True):
            assert_array_equal(after, before)

    return [
        gives_a_value_for_each_row_and_observation,
        integrates_to_one,
        prefers_a_close_simulation,
        takes_an_sd_for_each_row,
        stays_below_its_upper_bound,
        has_tails_that_agree_with_its_density,
        leaves_its_input_alone,
    ]
