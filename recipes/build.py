"""Rebuild the bundled models. docs/reference/rebuild.md describes the data folder and the order.

    python recipes/build.py DATA WORK NAME...

Each model is written to WORK/<name>.
"""

import argparse
import subprocess
import tomllib
from pathlib import Path

from general import train_general
from sets import REPEATS, Teacher, blight_set, crop_set
from wheat_set import wheat_set

import leafgauge
from leafgauge.model_folder.config import CONFIG_FILE, GRAPH_FILE, WEIGHTS_FILE

HERE = Path(__file__).parent
RECIPES = tomllib.loads((HERE / "training.toml").read_text())


def labelled_set(name, data, work, stage):
    folder, labeller = work / f"{name}-data", stage.get("labeller")
    teacher = Teacher(work / labeller) if labeller else None
    if name == "teacher":
        return blight_set(data, folder)
    if name == "wheat-rust":
        return wheat_set(data, work, folder, stage.get("look_alikes", False))
    return crop_set(data, name, folder, teacher) if name in REPEATS else data / name


def copy_released(name, commit, out):
    """Copy a model as it was bundled at `commit`, whose own recipes made it."""
    out.mkdir(parents=True, exist_ok=True)
    for file in (GRAPH_FILE, WEIGHTS_FILE, CONFIG_FILE):
        shown = ["git", "show", f"{commit}:src/leafgauge/models/{name}/{file}"]
        (out / file).write_bytes(subprocess.check_output(shown, cwd=HERE))


def build(name, data, work, minutes):
    """Train a model's stages, each starting from the one before. Finished stages are kept."""
    stages, about = RECIPES[name], HERE / f"{name}.toml"
    earlier = work / stages[0]["from"] if "from" in stages[0] else None
    for number, stage in enumerate(stages, 1):
        out = work / (name if number == len(stages) else f"{name}-stage{number}")
        if (out / "config.json").exists():
            pass
        elif "released" in stage:
            copy_released(name, stage["released"], out)
        elif name == "general":
            train_general(data, work, out, earlier, stage, minutes, about)
        else:
            public = stage.get("data")
            leafgauge.train(
                data / public if public else labelled_set(name, data, work, stage),
                out,
                kind=stage.get("kind"),
                start_from=earlier,
                minutes=minutes,
                steps=stage["steps"],
                settings=stage["settings"],
                teacher=work / stage["teacher"] if "teacher" in stage else None,
                about=about if about.exists() else None,
            )
        earlier = out
    print(f"{name}: {leafgauge.load_model(earlier).config.accuracy_line}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="+", choices=list(RECIPES))
    parser.add_argument("--minutes", type=float, help="at most, for each stage")
    arguments = parser.parse_args()
    for name in arguments.names:
        build(name, arguments.data, arguments.work, arguments.minutes)
