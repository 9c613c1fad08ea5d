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
    """Each stage fine-tunes the one before. Stages that are already there are kept."""
    stages = tomllib.loads((HERE / "training.toml").read_text())[name]
    teacher = work / "teacher" if stages[0].get("taught") else None
    folder = work / f"{name}-data"
    labelled = teacher_set(data, folder) if name == "teacher" else student_set(data, name, folder, teacher)
    earlier = None
    for number, stage in enumerate(stages, 1):
        out = work / (name if number == len(stages) else f"{name}-stage{number}")
        if not (out / "config.json").exists():
            leafgauge.train(
                labelled,
                out,
                start_from=earlier,
                minutes=minutes or stage["minutes"],
                settings=stage["settings"],
                teacher=teacher if stage.get("taught") else None,
                about=None if name == "teacher" else HERE / f"{name}.toml",
            )
        earlier = out
    print(f"{name}: {leafgauge.load_model(earlier).config.accuracy_line}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="+", choices=["teacher", "tomato", "potato", "coffee"])
    parser.add_argument("--minutes", type=float, help="for each stage; the recipes' own are for a fast GPU")
    arguments = parser.parse_args()
    for name in arguments.names:
        build(name, arguments.data, arguments.work, arguments.minutes)
