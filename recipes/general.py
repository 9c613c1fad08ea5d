"""A stage of `general`: swift, on the batches of general_scenes.py."""

import torch
from general_flags import flag_limits
from general_scenes import GeneralScenes
from general_set import FRAME_PX, real_photos

from leafgauge.core.files import write_json
from leafgauge.inference.model import load_model
from leafgauge.inference.windows import network_size
from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.labelled_photo import LabelledPhoto, photo_header
from leafgauge.labels.sample import Sample
from leafgauge.methods.swift.method import Swift
from leafgauge.model_folder.config import CONFIG_FILE, Scale, Thresholds
from leafgauge.photos.resizing import resized
from leafgauge.training.export.card import read_about
from leafgauge.training.export.model_folder import model_config, write_model
from leafgauge.training.loop.fit import fit
from leafgauge.training.run import started
from leafgauge.training.starting_point import first_weights, method_settings, read_starting_model

SCALE = Scale(photo_px=FRAME_PX, leaf_width_px=(48, 116, 260), fine_leaf_width_px=240, posed=True)
THRESHOLDS = Thresholds(min_lesion_px=4, one_disease_per_leaf=True, knows_dead_margins=True)
CHECKED = {"tomato": 2, "potato": 4, "coffee": 1}  # Every nth validation photo of these sets is scored.


class General(Swift):
    pools: dict

    def batch_maker(self, samples):
        return GeneralScenes(self.pools, self.settings)


def familiar(pools):
    """Yield some leaves of each pool at the usual width, to fit the `unfamiliar` flag on."""
    for pool in pools.values():
        for one in pool[:: 1 + len(pool) // 40]:
            if one.width_px:
                size = network_size(one.photo.shape[1::-1], SCALE.leaf_width_px[1] / one.width_px)
                yield Sample(resized(one.photo, size), one.labels[..., 0])


def train_general(data, work, out, start, stage, minutes, about):
    """Train one stage of `general`. `stage["without"]` names the pools to leave out."""
    found = real_photos(data, work, work / stage["labeller"])
    pools = {name: pool for name, pool in found.items() if name not in stage.get("without", ())}
    source, about = read_starting_model(start), read_about(about)
    network = General(source.classes, method_settings("swift", stage["settings"], source))
    network.pools = {name: [one for _, one in pool] for name, pool in pools.items()}
    with started(out, (minutes, stage["steps"]), 0, None, print) as run, run.holding_folder():
        torch.manual_seed(run.seed)
        account = first_weights(network, source, None)
        run.hardware.adopt(network)
        # The last weights are kept, since the validation sets' loose outlines would favour loose predictions.
        record = fit(network, network.batch_maker(()), 0, run, lambda: {"score": 0, "metrics": {}})
        if not run.world.is_main:
            return
        network.finish(list(familiar(network.pools)))
        config = model_config("swift", network, SCALE, THRESHOLDS, about, account)
        config.training_steps, config.training_minutes = record.step, round(run.budget.seconds / 60, 2)
        val = [one for name, step in CHECKED.items() for one in read_dataset(data / name).val[::step]]
        paths = {path for pool in pools.values() for path, _ in pool}
        trained = [
            LabelledPhoto(path.name, path, None, photo_header(path)[0], val[0].legend) for path in paths
        ]
        facts = {"data_notes": [], "record": record, "run": run}
        write_model(out, network, config, (trained, val), about, facts, source.folder)
        config.thresholds = config.thresholds.model_copy(update=flag_limits(data, load_model(out)))
        write_json(out / CONFIG_FILE, config.model_dump(mode="json"))
