"""The library's messages name the commands' options. On the page they name its controls instead."""

import re
from functools import lru_cache

# A file's name, which goes on with a suffix, is no option.
_OPTION = r"(?<![\w/-])--[a-z][a-z-]*\b(?![\w-]|\.\w)"
_COMMAND = r"['`]leafgauge [a-z]+|leafgauge (?:measure|review|train) "
_REWORDINGS = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r"^--dpi is", "The scanner's resolution is"),
        (r"^--px-per-mm is", "The number of pixels in a millimetre is"),
        (r"^--severe-at is", "The limit of severe disease is"),
        (r"^--max-megapixels is", "The largest photo is"),
        (r"^--zoom is", "The working scale is"),
        (r"^--reference is .*", "Type the object's size in mm, such as 20, or 170x240 for four dots."),
        (r"^--scale is .*", "Type each class's upper limit as rising percentages, such as 0.5, 5, 25, 50."),
        (r"--zoom ([\d.]+)", r"a working scale of \1"),
        (r"give --dpi ([\d.]+)", r"choose scans of \1 dpi on the Measure page"),
        (r"raise --max-megapixels", "allow larger photos on the Measure page"),
        (r"--workers 1", "saving memory, on the Measure page"),
        (r"with --(?:photos|model)\b", "on the Measure page"),
        (r"drop those results with --prune", "remove those photos from the list on the Measure page"),
        (r"[Cc]hoose another output folder", "Start a new project"),
        (r", Start a new project", ", start a new project"),
        (r"measure(?: again)? with --overwrite", "measure the photos in a new project"),
        (r"Repeat the `leafgauge measure` command", "Measure again"),
        (r"start leafgauge review again", "start leafgauge again"),
        (r"the same command then carries on", "then try again"),
        (r"Give the output folder of `leafgauge measure`", "Choose a project's folder"),
        (r"(cut short or damaged) \(.*\)\. Copy", r"\1. Copy"),  # The decoder's own text helps nobody.
    )
]


@lru_cache(maxsize=256)  # A gallery may hold one message ten thousand times.
def in_page_words(message: str) -> str:
    """Advice that only a terminal can follow, and for which the page has no control, is left out.

    >>> in_page_words("These results don't record where a.jpg is. Say where, with --photos.")
    "These results don't record where a.jpg is. Say where, on the Measure page."
    """
    for pattern, words in _REWORDINGS:
        message = pattern.sub(words, message)
    first, *advice = re.split(r"(?<=\.) (?=[A-Z-])", message)
    first = re.sub(_OPTION, lambda option: option[0][2:].replace("-", " "), first)
    return " ".join([first, *(part for part in advice if not re.search(f"{_OPTION}|{_COMMAND}", part))])


def explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return in_page_words(str(error))
