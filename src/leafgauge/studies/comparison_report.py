"""The comparison's tables."""

import json
from pathlib import Path

import pandas

from leafgauge.core.files import write_text
from leafgauge.studies.comparison_rows import GROUP_SIZES, ROWS, Table
from leafgauge.studies.tables import markdown_table

FIGURES_FILE = "figures.json"  # A row writes this into its folder when it is done.
REPORT_FILES = _MARKDOWN, _CSV = "comparison.md", "comparison.csv"

_TRAINING = {"minutes": ["training_minutes"], "steps": ["training_steps"], "started from": ["started_from"]}
# Each heading lists the figures in its cells.
_COLUMNS: dict[Table, dict[str, list[str]]] = {
    "classifiers": {
        **{key.upper(): [key] for key in ("tp", "fp", "tn", "fn")},
        **{title: [title.lower()] for title in ("precision", "recall", "F1", "accuracy")},
        **_TRAINING,
    },
    "segmenters": {
        "F1 / IoU per photo": ["lesion_f1_per_photo", "lesion_iou_per_photo"],
        "F1 / IoU pooled": ["lesion_f1", "lesion_iou"],
        "GFLOPs": ["gflops"],
        **_TRAINING,
    },
    "groups": {
        **{
            f"F1 / IoU in groups of {n}": [f"f1_in_groups_of_{n}", f"iou_in_groups_of_{n}"]
            for n in GROUP_SIZES
        },
        "attention moved / size": ["attention_moved", "attention_size"],
        **_TRAINING,
    },
}


def figures_of(table: Table) -> list[str]:
    return [key for keys in _COLUMNS[table].values() for key in keys]


def write_report(study: Path) -> str:
    files = {row.name: study / row.name / FIGURES_FILE for row in ROWS}
    done = {name: json.loads(path.read_bytes()) for name, path in files.items() if path.exists()}
    records = [{"table": row.table, "row": row.name} | done[row.name] for row in ROWS if row.name in done]
    write_text(study / _CSV, pandas.DataFrame(records, dtype=object).to_csv(index=False, lineterminator="\n"))
    minutes = {
        name: figures | {"training_minutes": f"{figures['training_minutes'] or 0:.1f}"}
        for name, figures in done.items()
    }
    markdown = "\n".join(
        markdown_table(
            table, columns, {row.label: minutes.get(row.name) for row in ROWS if row.table == table}
        )
        for table, columns in _COLUMNS.items()
    )
    write_text(study / _MARKDOWN, markdown)
    return markdown
