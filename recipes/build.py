"""Rebuild the bundled models. docs/models.md describes the data folder.

    python recipes/build.py DATA WORK teacher tomato potato coffee

Each model is written to WORK/<name>. tomato and potato need WORK/teacher.
"""

import argparse
import tomllib
from pathlib import Path

from sets import student_set, teacher_set

import leafgauge

HERE = Path(__file__).parent


def build(name, data, work, minutes):
    recipe = tomllib.loads((HERE / "training.toml").read_text())[name]
    teacher = work / "teacher" if recipe.get("taught") else None
    folder = work / f"{name}-data"
    labelled = teacher_set(data, folder) if name == "teacher" else student_set(data, name, folder, teacher)
    model = leafgauge.train(
        labelled,
        work / name,
        minutes=minutes or recipe["minutes"],
        settings=recipe["settings"],
        teacher=teacher,
        about=None if name == "teacher" else HERE / f"{name}.toml",
    )
    print(f"{name}: {model.config.accuracy_line}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="+", choices=["teacher", "tomato", "potato", "coffee"])
    parser.add_argument("--minutes", type=float, help="for each model; the recipes' own are for a fast GPU")
    arguments = parser.parse_args()
    for name in arguments.names:
        build(name, arguments.data, arguments.work, arguments.minutes)
