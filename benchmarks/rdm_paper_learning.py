"""Whether the networks of RDM's `paper` preset learn, in a run that is short enough for a processor.

    python benchmarks/rdm_paper_learning.py DATA OUT classifier|segmenter STEPS [TILES_A_STEP]

Prints the mean loss since the row before, and F1 on a fixed sample of the validation tiles. For the
segmenter, it also shows whether the rank boost is at work. Repeat the command to resume it.
"""

import sys
from pathlib import Path

import numpy as np
import pandas

from leafgauge.labels.dataset import read_dataset
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.rdm.stages import ClassifierStage, SegmenterStage
from leafgauge.methods.rdm.tiles import groups_of
from leafgauge.studies.stage_runs import boost_activity, outline_scores, prepared, verdict_scores
from leafgauge.training.loop.fit import fit
from leafgauge.training.run import started

SCORED_TILES = 80  # half of them diseased
CHECKS = 4


def figures(stage, tiles):
    if isinstance(stage, ClassifierStage):
        return {"f1": verdict_scores(stage, tiles)["f1"]}
    groups = groups_of(tiles.lesion, stage.settings.group_size)
    return {"f1": outline_scores(stage, tiles, groups)["f1"]} | boost_activity(stage, tiles)


def main(data, out, stage_name, steps, tiles_a_step=None):
    stage_type = {"classifier": ClassifierStage, "segmenter": SegmenterStage}[stage_name]
    fewer = {"batch_size": tiles_a_step, "drawn_tiles": tiles_a_step} if tiles_a_step else {}
    settings = RdmSettings.resolve({"preset": "paper"} | fewer)
    with started(Path(out, stage_name), (None, int(steps)), 0, None, print) as run, run.holding_folder():
        stage, _, training, scored = prepared(stage_type, read_dataset(Path(data)), settings, run)
        scored = scored.sample(SCORED_TILES, np.random.default_rng(0))

        def validate():
            metrics = figures(stage.eval(), scored)
            print(metrics, flush=True)
            return {"score": metrics["f1"] or 0, "metrics": metrics}

        first, batches = validate()["metrics"], stage.batches(training)
        history = pandas.DataFrame(fit(stage, batches, batches.steps, run, validate, CHECKS).history)
    columns = (
        {"step": "last"} | dict.fromkeys(history.filter(like="loss"), "mean") | dict.fromkeys(first, "last")
    )
    checks = history.groupby((history["step"] - 1) * CHECKS // int(steps)).agg(columns)
    print(pandas.DataFrame([{"step": 0} | first, *checks.to_dict("records")]).round(3).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
