"""How right and how steady a leaf model is on real photos, as Markdown tables.

python benchmarks/accuracy.py DATA [--model M] [--only PART...] [--overlays DIR] [--write]

The parts are scans, leaflets, labelled, steadiness, flags and leafless. --only also takes sets:
`--only soybean tomato` scores those two, and `--only steadiness field` keeps that part to that set.
"""

import argparse
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
# The recipes say which photos are held out, so that training and scoring can't disagree.
sys.path.append(str(REPOSITORY / "recipes"))

import accuracy_tables as tables  # noqa: E402
from accuracy_readings import Reader  # noqa: E402

import leafgauge  # noqa: E402

FIGURES = REPOSITORY / "docs" / "figures.md"
START, END = "<!-- accuracy: start -->", "<!-- accuracy: end -->"
LABELLED = ["tomato", "potato", "coffee", "field"]


def chosen_parts(only, scans):
    """Each part to score, with its sets."""
    parts = {
        "scans": scans,
        "leaflets": [],
        "labelled": LABELLED,
        "steadiness": ["tomato", "field"],
        "flags": [*scans, *LABELLED],
        "leafless": [],
    }
    known = [*parts, *scans, *LABELLED]
    if unknown := [name for name in only if name not in known]:
        sys.exit(f"There is no part or set {unknown[0]!r}. Choose from {', '.join(known)}.")
    named = [part for part in parts if part in only or not only]
    left_over = set(only).difference(*(parts[part] for part in named))
    named += [part for part in ("scans", "labelled") if left_over.intersection(parts[part])]
    return {
        part: [name for name in sets if name in only] or sets for part, sets in parts.items() if part in named
    }


def section(reader, part, sets):
    if part == "leaflets":
        return tables.leaflets(reader.leaflets())
    if part == "leafless":
        return tables.leafless(reader.unlabelled(), reader.model.classes.diseases)
    if part == "steadiness":
        return tables.steadiness({name: reader.changed(name) for name in sets})
    table = {"scans": tables.scans, "labelled": tables.labelled, "flags": tables.flags}[part]
    return table({name: reader.labelled(name) if name in LABELLED else reader.scans(name) for name in sets})


def between_markers(page, text):
    before, rest = page.split(START)
    return f"{before}{START}\n\n{text}\n\n{END}{rest.split(END)[1]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="general")
    parser.add_argument("--only", nargs="+", default=[], metavar="PART")
    parser.add_argument("--overlays", type=Path, metavar="DIR", help="save overlays, and a CSV for each set")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/figures.md")
    parser.add_argument("--workers", type=int, help="cores to use; all by default")
    arguments = parser.parse_args()
    if arguments.write and arguments.only:
        parser.error("--write replaces all the tables, so it can't go with --only.")
    model = leafgauge.load_model(arguments.model, threads=1)
    if not model.classes.has_leaf:
        parser.error(f"{model.name} finds no leaves. recipes/check_canopy.py checks canopy models.")
    reader = Reader(arguments.data, model, arguments.overlays, arguments.workers)
    scans = sorted(folder.parent.name for folder in arguments.data.glob("scans/*/images"))
    parts = chosen_parts(arguments.only, scans)
    texts = [f"Model `{model.name}`, leafgauge {leafgauge.__version__}. Severity errors are in points."]
    print(texts[0])
    for part, sets in parts.items():
        texts.append(section(reader, part, sets))
        print(f"\n{texts[-1]}", flush=True)
    if arguments.write:
        FIGURES.write_text(between_markers(FIGURES.read_text("utf-8"), "\n\n".join(texts)), "utf-8")


if __name__ == "__main__":
    main()
