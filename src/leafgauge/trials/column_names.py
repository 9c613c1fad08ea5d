"""What people and their programs call the columns of a trial's tables."""

from leafgauge.trials.tables.cells import header_key
from leafgauge.trials.tables.table import Table

# Where they lead to the same plots, the earlier is used.
PLOT_COLUMNS = (
    *("plot", "plot_id", "plot_name", "plot_no", "plot_number", "plot_nr", "plot_num", "plot_code"),
    *("ObservationUnitDbId", "ObservationUnitName", "ObservationUnitId", "unique_id"),
)
UNIQUE_IDS = ("plot_id", "ObservationUnitDbId", "ObservationUnitId", "unique_id")
PHOTO_COLUMNS = ("photo", "image", "picture", "file", "file_name", "image_name", "photo_name")
RATER_COLUMNS = ("rater", "assessor", "evaluator", "observer", "scorer", "person")
# A plot has one of each of these, whether or not the analysis uses it.
TREATMENT_COLUMNS = ("treatment", "trt", "variety", "cultivar", "genotype", "entry", "accession")
BLOCK_COLUMNS = ("block", "rep")
SITE_COLUMNS = ("site", "location", "environment", "trial", "field", "farm")


def headers_among(table: Table, names: tuple[str, ...]) -> list[str]:
    """The table's own spellings, in the order of `names`."""
    return [table.header(name) for name in names if table.find(name)]


def is_among(header: str, names: tuple[str, ...]) -> bool:
    return header_key(header) in map(header_key, names)
