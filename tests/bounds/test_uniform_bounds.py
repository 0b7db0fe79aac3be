from math import inf, log, sqrt

import pytest

from svmbounds import rademacher_bound, vc_interval


def test_vc_is_equation_9():
    radius = 2 * sqrt((4 * (log(50) + 1) - log(0.1 / 9)) / 100)
    expected = (0.03 - radius, 0.03 + radius)
    assert vc_interval(100, 3, 4, 0.1, clip=False) == pytest.approx(expected)
    assert vc_interval(100, 3, 4, 0.1) == (0, 1)


def test_vc_does_not_shrink_again_for_a_huge_dimension():
    assert vc_interval(1000, 0, 5440, clip=False).high < 0.2
    assert vc_interval(1000, 0, 5440) == (0, 1)
    assert vc_interval(1000, 0, 10**6, clip=False) == (-inf, inf)


def test_rademacher_in_both_forms():
    facts = {"m": 400, "ramp_loss": 0.1, "trace": 900, "norm": 2, "margin": 0.5, "delta": 0.1}
    paper = 0.1 + 4 * 2 / (0.5 * 400) * 30 + (8 / 0.5 + 1) * sqrt(log(40) / 800)
    textbook = 0.1 + 2 * 2 / (0.5 * 400) * 30 + 3 * sqrt(log(20) / 800)
    assert rademacher_bound(**facts, clip=False) == pytest.approx(paper)
    assert rademacher_bound(**facts) == 1
    assert rademacher_bound(**facts, form="textbook") == pytest.approx(textbook)


@pytest.mark.parametrize(
    ("name", "value"), [("ramp_loss", 1.5), ("trace", -1), ("norm", inf), ("margin", 0), ("m", 0)]
)
def test_rademacher_names_a_bad_argument(name, value):
    facts = {"m": 400, "ramp_loss": 0.1, "trace": 900, "norm": 2, "margin": 0.5}
    with pytest.raises(ValueError, match=f"^{name} must"):
        rademacher_bound(**facts | {name: value})
