"""One colour for each class, the same in masks, overlays and reports."""

from itertools import cycle, islice

from leafgauge.core.classes import Classes

Colour = tuple[int, int, int]

_BACKGROUND = (0, 0, 0)
_LEAF = (60, 220, 130)
# None is a colour that leaves or lesions have.
_DISEASES = ((255, 40, 200), (0, 200, 255), (255, 130, 0), (140, 90, 255), (255, 40, 40), (30, 80, 255))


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
