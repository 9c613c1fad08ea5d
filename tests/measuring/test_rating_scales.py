import pytest

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.rating_scales import parse_scale


def test_horsfall_barratt():
    scale = parse_scale("Horsfall-Barratt")
    assert [scale.class_of(pct) for pct in (0, 0.01, 3, 3.01, 50, 99.9, 100)] == [0, 1, 1, 2, 5, 10, 11]
    for number, bound in enumerate((0, 3, 6, 12, 25, 50, 75, 88, 94, 97)):
        assert (scale.class_of(bound), scale.class_of(bound + 1e-9)) == (number, number + 1)
    assert (scale.classes, scale.top) == (tuple(range(12)), 11)


def test_cobb_100_is_37_percent_of_the_leaf():
    scale = parse_scale("cobb")
    assert [scale.class_of(pct) for pct in (1.85, 7.4, 18.5, 37)] == [5, 20, 50, 100]
    assert [scale.class_of(pct) for pct in (0, 0.001, 9.2, 9.3, 80)] == [0, 1, 20, 30, 100]


@pytest.mark.parametrize("text", ["0.5,5,25", "0, 0.5, 5, 25, 100", "0.5 %,5%,25.0"])
def test_custom_bounds(text):
    scale = parse_scale(text)
    assert [scale.class_of(pct) for pct in (0, 0.5, 0.6, 5, 25, 26, 100)] == [0, 1, 2, 2, 3, 4, 4]
    assert (scale.name, scale.top) == ("0.5,5,25", 4)


@pytest.mark.parametrize(
    "text", ["", "hb", "5,1", "5,5", "-1,5", "5,101", "nan", "1,nan,5", "0,100", "0,5;10"]
)
def test_what_is_no_scale_is_refused(text):
    with pytest.raises(LeafgaugeError, match="--scale"):
        parse_scale(text)


@pytest.mark.parametrize("pct", [-1, 100.1, float("nan")])
def test_what_is_no_percentage_has_no_class(pct):
    with pytest.raises(LeafgaugeError):
        parse_scale("cobb").class_of(pct)
