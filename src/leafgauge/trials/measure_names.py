"""What was measured or scored, in words: within a sentence, and as a heading with its unit."""

from leafgauge.reports.glossary import capitalised, in_words
from leafgauge.trials.measured import COUNT, PER_CM2, PLANT_COVER

_AREAS = {"audpc": "AUDPC", "audpc_relative": "relative AUDPC", "audpc_per_day": "AUDPC per day"}


def measure_name(column: str) -> str:
    """`late blight` for `late_blight_pct`. A rater's own name for a score stays as it is."""
    if column.endswith(PLANT_COVER):
        return f"{in_words(column.removesuffix(PLANT_COVER)) or 'lesion '}cover of the plant area"
    if column == "eaten_pct":
        return "eaten area"
    if column.endswith(PER_CM2):
        return f"{in_words(column.removesuffix(PER_CM2))} count per cm²"
    if column.endswith(COUNT):
        return in_words(column)
    return in_words(column.removesuffix("_pct")) if column.endswith("_pct") else _AREAS.get(column, column)


def measure_title(column: str, *, in_sentence: bool = False) -> str:
    """`Late blight (%)` for `late_blight_pct`."""
    title = measure_name(column) + (" (%)" if column.endswith("_pct") else "")
    return title if in_sentence else capitalised(title)
