"""What a class's name means, as tools and people write it and as `--class` maps it."""

import re
from collections.abc import Mapping

from leafgauge.core.class_names import class_key
from leafgauge.core.errors import LeafgaugeError

IGNORE = "ignore"  # This class name marks pixels that are left out of training and scoring.
BACKGROUNDS = ("background", "unlabelled")

_CROPS = (
    "apple|banana|barley|bean|cassava|citrus|coffee|corn|cotton|cucumber|grape|maize|mango|pepper|plant"
    "|potato|rice|soy|soybean|strawberry|sugarcane|tea|tomato|wheat"
)
_SPELLINGS = {
    "background": re.compile("back_?grounds?|backdrop|bg|bkg"),
    "unlabelled": re.compile("unlabell?ed"),
    IGNORE: re.compile("ignored?|void|unmarked|not_marked"),
    "leaf": re.compile(
        rf"((healthy|whole)_?)?(({_CROPS})_?)?(leafs?|leaves|leaflets?)(_(area|blade|healthy|tissue)|_?\d+)?"
        rf"|(({_CROPS})_)?healthy(_(area|part|region|tissue))?"
    ),
}


def standard_name(name: str) -> str:
    """Return our spelling of a class: `leaf` for `Healthy`, `background` for `BG`.

    A kind of lesion keeps its name.
    """
    key = class_key(name)
    return next(
        (ours for ours, theirs in _SPELLINGS.items() if theirs.fullmatch(key)), " ".join(name.split())
    )


class Renames:
    """The user's new names, by an old name or by a value in the masks."""

    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        given = {} if given is None else given
        if not isinstance(given, Mapping):
            raise LeafgaugeError(f"classes is {given!r:.60}. Give a dict, such as {{'Blatt': 'leaf'}}.")
        self.new_names: dict[str, str] = {}
        for old, name in given.items():
            if not (isinstance(name, str) and class_key(name)):
                raise LeafgaugeError(f"--class gives {old!r} no new name. Write it as in Blatt=leaf.")
            if self.new_names.setdefault(class_key(str(old)), name) != name:
                raise LeafgaugeError(f"--class gives {old!r} two new names. Keep one.")
        self._met: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self.new_names)

    def __contains__(self, old: str) -> bool:
        return class_key(old) in self.new_names

    def applied(self, name: str, value: str | None = None) -> str:
        """Return a class's standard name after renaming. The user may have renamed it by its mask `value`."""
        olds = {class_key(old): old for old in (value, name) if old is not None}
        self._met |= olds
        return standard_name(next((self.new_names[key] for key in olds if key in self.new_names), name))

    def check_all_met(self) -> None:
        """Refuse old names that the labels never used, since a misspelt one would silently change nothing."""
        if unused := [key for key in self.new_names if key not in self._met]:
            raise LeafgaugeError(
                f"--class names {unused[0]!r}, which the labels don't have. "
                f"They have {', '.join(self._met.values()):.300}."
            )
