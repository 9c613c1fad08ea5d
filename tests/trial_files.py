"""Results folders as a script would write them, with only documented columns."""

import csv

import leafgauge


def write_rows(path, rows):
    header = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, header or ["photo", "leaf", "severity_pct"])
        writer.writeheader()
        writer.writerows(rows)


def write_results(folder, photos, **columns):
    """`photos` gives each name its severities; each of `columns` gives some names a cell of photos.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    leaves = {name: values if isinstance(values, list) else [values] for name, values in photos.items()}
    rows = [
        {"photo": name, "status": "ok" if values else "no_leaf"}
        | {"severity_pct": sum(values) / len(values) if values else ""}
        | {column: cells.get(name, "") for column, cells in columns.items()}
        for name, values in leaves.items()
    ]
    write_rows(folder / "photos.csv", rows)
    rows = [
        {"photo": name, "leaf": number, "severity_pct": value}
        for name, values in leaves.items()
        for number, value in enumerate(values, 1)
    ]
    write_rows(folder / "leaves.csv", rows)
    return folder


def run_trial(folder, photos, book, columns=None, **options):
    write_results(folder / "results", photos, **(columns or {}))
    (folder / "book.csv").write_text(book, encoding="utf-8")
    return leafgauge.trial(folder / "results", folder / "book.csv", **options)


def cells(result, table, *columns):
    frame = result.to_pandas(table)[list(columns)].astype(object)
    rows = frame.where(frame.notna(), None).to_numpy().tolist()
    return [tuple(row) if columns[1:] else row[0] for row in rows]


def series(**plots):
    """Photos on 1, 8 and 15 June. None is a date with no photo."""
    return {
        f"2026-06-{day:02}/{plot}.jpg": value
        for plot, values in plots.items()
        for day, value in zip((1, 8, 15), values, strict=False)
        if value is not None
    }
