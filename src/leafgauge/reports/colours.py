"""One colour for each class, the same in masks, overlays and reports."""

from itertools import cycle, islice, pairwise

from leafgauge.core.classes import Classes

Colour = tuple[int, int, int]

_BACKGROUND = (0, 0, 0)
_LEAF = (255, 255, 255)
LEAF_CASING = (20, 20, 20)  # This lies beside a leaf's white outline, so that it shows on paper too.
# Those that are least like leaves and lesions come first.
_DISEASES = ((255, 40, 200), (0, 200, 255), (140, 60, 255), (255, 40, 40), (30, 80, 255), (255, 130, 0))
# Heat maps have one scale in every photo and run, so that they can be compared.
HEAT_UPPER_PCT = (0, 1, 2, 5, 10, 25, 50, 100)
HEAT_COLOURS: list[Colour] = [
    (236, 239, 235),
    (254, 227, 145),
    (254, 196, 79),
    (254, 153, 41),
    (236, 112, 20),
    (204, 76, 2),
    (153, 52, 4),
    (82, 28, 6),
]


def class_colours(classes: Classes) -> list[Colour]:
    """RGB by class index."""
    return [_BACKGROUND, _LEAF][: classes.first_disease] + list(
        islice(cycle(_DISEASES), len(classes.diseases))
    )


def css_colour(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def legend(classes: Classes) -> list[tuple[str, str]]:
    """The name and CSS colour of each class that an overlay outlines."""
    pairs = zip(classes.names, class_colours(classes), strict=True)
    return [(name, css_colour(colour)) for name, colour in pairs][1:]


def heat_legend() -> list[tuple[str, str]]:
    labels = ["none", *(f"{low} to {high} %" for low, high in pairwise(HEAT_UPPER_PCT))]
    return [(label, css_colour(colour)) for label, colour in zip(labels, HEAT_COLOURS, strict=True)]
