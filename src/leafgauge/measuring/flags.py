"""Every flag that a row can carry. Most ask for a look at the overlay, and none removes a number."""

from collections.abc import Iterable

BLURRED = "blurred"
BADLY_EXPOSED = "badly_exposed"
GREYSCALE = "greyscale"
CUT_BY_EDGE = "cut_by_edge"
LEAVES_TOUCHING = "leaves_touching"
NO_MARKER = "no_marker"
NO_CODE = "no_code"
DISEASE_UNCHECKED = "disease_unchecked"

# These flags only say how a leaf lies, and cast no doubt on its numbers.
FACTS = (CUT_BY_EDGE, LEAVES_TOUCHING)

FLAGS: dict[str, str] = {
    BLURRED: "The leaf is out of focus or shaken, so small lesions may be missed.",
    BADLY_EXPOSED: "The leaf is too dark or too bright for its colours to be trusted.",
    GREYSCALE: "The leaf has no colour, which models rely on.",
    CUT_BY_EDGE: "The leaf runs out of the photo by more than a stalk's width, so only a part is measured.",
    LEAVES_TOUCHING: "The leaf touches another, which may hide a part of it.",
    NO_MARKER: "The marker sheet or the reference was not found, so there are no values in millimetres.",
    NO_CODE: "No code could be read, or none of several lies clearly nearest to the leaf.",
    DISEASE_UNCHECKED: "The outlines were reviewed under another model. The disease's name is unchecked.",
    "low_resolution": "The leaf has far fewer pixels than those the model was trained on.",
    "too_many_lesions": "The model reached the most lesions it can return, so some may be missing.",
    "unsure": "The model is unsure of much of what it marked.",
    "unfamiliar": "This is unlike what the model was trained on: perhaps another crop or disease.",
    "out_of_scale": "The photo was taken from much nearer or farther than those the model was trained on.",
    "detached_leaves": "These look like detached leaves. For their severity, use a leaf model like general.",
}


def doubts(flags: Iterable[str]) -> list[str]:
    """Return the flags that ask for a look. A row counts as flagged only if it has one of these."""
    return [flag for flag in flags if flag not in FACTS]
