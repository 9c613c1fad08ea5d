"""Names that differ only a little: slips of typing, or genotypes such as Rr and rr."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from statistics import median, median_low

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, Choice, flag_of
from leafgauge.trials.tables.cells import folded, mapped

# Marks mean something between digits (1.5, 12-1), before a number (-5) and as a last minus (N-).
_GAP = re.compile(r"(?<=[^\W_])[ .,;:_/-]+(?=[^\W_])")
_ENDS = re.compile(r"^(?:[ ,;:_`\"]|\.(?!\d))+|[ .,;:_`\"]+$")
_WORD = re.compile(r"[^\W\d_]{4,}")
_LAST_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z]$)")
# Accents, zeros before a name's number, and marks at its ends. F1' and P* are names of their own.
_SLIPS = re.compile(r"[\u0300-\u036f]|(?<=[a-z ])0+(?=\d)|^[*'?!]+|(?<=...)[^\w+-]+$")


def without_strays(name: str) -> str:
    """Equal for `Amber` and `Amber.`, and for `KWS 12` and `KWS-12`."""

    def gap(found: re.Match[str]) -> str:
        return found[0] if (found.string[found.start() - 1] + found.string[found.end()]).isdigit() else ""

    return _GAP.sub(gap, _ENDS.sub("", name)) or name


def plain_name(name: str) -> str:
    return without_strays(folded(name))


def one_spelling(names: np.ndarray, fold: Callable[[str], str] = str.casefold) -> np.ndarray:
    """Each name in its commonest spelling."""
    usual = {name: next(iter(counts)) for counts in _spellings(names, fold) for name in counts}
    return mapped(names, usual.__getitem__)


def merged_spellings(where: str, of_plots: np.ndarray, fold: Callable[[str], str]) -> list[str]:
    """A note of the spellings that count as one. Refuses two that are each replicated like a treatment."""
    spellings = _spellings(of_plots[of_plots != ""], fold)
    mixed = [counts for counts in spellings if len(counts) > 1]
    if not mixed:
        return []
    others = [counts for counts in spellings if len(counts) == 1] or mixed
    replicates = median(count for counts in others for count in counts.values())
    for counts in mixed:
        first, second, *_ = counts
        if counts[second] >= replicates:
            raise _doubt(where, first, second)
    shown = "; ".join(" = ".join(counts) for counts in mixed[:10])
    by_case = all(len(set(map(str.casefold, counts))) == 1 for counts in mixed)
    what, option = ("letter case", "match_case") if by_case else ("case, spaces or marks", "exact_names")
    return [
        Advice(
            f"Names that differ only in {what} count as one: {shown}.",
            f"{flag_of(option)} keeps them apart.",
            [Choice("Keep them apart", {option: True})],
        )
    ]


def check_typos(where: str, of_plots: np.ndarray) -> None:
    """Refuses a name that is one letter from another and short of plots, as `Ambre` among three `Amber`."""
    counts = Counter(filter(None, of_plots.tolist()))
    replication = Counter(counts.values())

    @cache
    def usual(*pair: int) -> int:
        """Each of the other names has one vote, so that a check in many plots doesn't set the standard."""
        return median_low([*(replication - Counter(pair)).elements()] or [0])

    near: dict[str, list[str]] = defaultdict(list)
    for name, count in counts.most_common():
        for form in dict.fromkeys(_near_forms(name)):
            for other in near[form]:
                split = count + counts[other] <= usual(count, counts[other])
                if (split or count == 1 < counts[other]) and other.casefold() != name.casefold():
                    raise _doubt(where, other, name)
            near[form].append(name)


def _near_forms(name: str) -> Iterator[str]:
    """Two names share one if a slip parts them. LineA and LineB, or L101 and L102, differ on purpose."""
    name = _LAST_CAPITAL.sub(" ", name).casefold()
    yield name
    for word in _WORD.finditer(name):
        yield from (name[:at] + name[at + 1 :] for at in range(*word.span()))
    yield _SLIPS.sub("", unicodedata.normalize("NFD", name)).replace(",", ".")


def _doubt(where: str, first: str, second: str) -> LeafgaugeError:
    option = "match_case" if first.casefold() == second.casefold() else "exact_names"
    return LeafgaugeError(
        Advice(
            f"{where}: '{first}' and '{second}' could be one treatment or two. Spell them alike if they are "
            "one.",
            f"Otherwise keep them apart with {flag_of(option)}.",
            [Choice("They are two treatments", {option: True})],
        )
    )


def _spellings(names: np.ndarray, fold: Callable[[str], str]) -> list[dict[str, int]]:
    """The counts of each name's spellings, from the commonest, and then from the shortest."""
    spellings: dict[str, dict[str, int]] = {}
    for name, count in sorted(
        Counter(names.tolist()).items(), key=lambda item: (-item[1], len(item[0].encode(errors="replace")))
    ):
        spellings.setdefault(fold(name), {})[name] = count
    return list(spellings.values())
