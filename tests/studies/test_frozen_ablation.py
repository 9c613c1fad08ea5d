import pandas
import pytest
import torch
from drawn_sets import write_drawn_set
from typer.testing import CliRunner

from leafgauge import LeafgaugeError
from leafgauge.cli.app import app
from leafgauge.core.classes import Classes
from leafgauge.methods.ds_detr.cached import CachedDetr
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.studies.frozen_ablation import FrozenAblation
from leafgauge.training.cached_detr import box_validation
from leafgauge.training.data.feature_cache import read_cache
from leafgauge.training.weight_files import load_tensors

TOY = {"pretrained": False, "backbone_width": 8, "size": 64, "queries": 6, "patches": 3, "patch_px": 32}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for seed, split in enumerate(("train", "val")):
        write_drawn_set(folder / split, 3, size=64, seed=seed)
    return folder


def ablate(data, out, steps=2):
    arguments = [
        "ablate",
        data,
        "--frozen",
        "--unlabelled",
        data / "train/images",
        "-o",
        out,
        "--steps",
        steps,
    ]
    arguments += [f"--set={name}={str(value).lower()}" for name, value in TOY.items()]
    with pytest.MonkeyPatch.context() as patch:  # a process for each row would take a minute to start
        patch.setattr(
            "leafgauge.studies.frozen_ablation.run_each", lambda calls, _: [call() for call in calls]
        )
        return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(scope="module")
def study(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    result = ablate(data, out)
    assert "| + iRPE (DS-DETR) |" in result.output, result.exception
    return out


def test_every_row_keeps_its_best_ap_and_shows_which_parts_were_active(study):
    table = pandas.read_csv(study / "ablation.csv", index_col="row")
    for row in table.index[2:]:
        assert table.box_ap[row] == pandas.read_csv(study / row / "history.csv").box_ap.max()
    assert list(table.smca_width_cells.dropna().index) == ["smca", "irpe"]
    assert list(table.irpe_spread.dropna().index) == ["irpe"]
    assert table.loss_blind["pretraining"] > table.loss_blind["pretraining-any-patch"]


def test_each_part_changes_its_row(study):
    def queries(folder):
        return load_tensors(study / folder / "weights.safetensors")[0]["detector.queries"]

    def losses(folder):
        return tuple(pandas.read_csv(study / folder / "history.csv").loss)

    assert len({losses(row) for row in ("detr", "detr-second-seed", "copy-paste", "pretrained", "smca")}) == 5
    torch.testing.assert_close(queries("pretrained"), queries("pretraining"), atol=0.01, rtol=0)
    assert (queries("detr") - queries("detr-second-seed")).abs().max() > 1


def test_the_caches_have_a_cell_for_16_pixels_and_pasted_photos_more_instances(study):
    train, pasted = (read_cache(study / "features", name) for name in ("train", "pasted"))
    assert train["features"].shape[2:] == (4, 4)
    assert sum(map(len, pasted["labels"])) > sum(map(len, train["labels"]))


def test_every_cached_cell_says_where_it_lies(study):
    for name in ("train", "val", "unlabelled"):
        x, y = read_cache(study / "features", name)["features"][-1, -2:].float()
        assert (x / x.max()).flatten().tolist() == pytest.approx([-1, -1 / 3, 1 / 3, 1] * 4, abs=0.001)
        assert torch.equal(y, x.T)


def test_a_repeat_trains_nothing_and_other_options_are_refused(data, study):
    again = ablate(data, study)
    assert again.exit_code == 0 and "Caching" not in again.output and "step 2" not in again.output
    with pytest.raises(LeafgaugeError, match="other data or options"):
        FrozenAblation(data, (data / "train/images",), study, 3, 0, TOY).run(1, print)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"box_prior": True}, "no use for"),
        ({"neutral_start": True}, "no use for"),
        ({"size": 100}, "multiple of 32"),
        ({"queries": 5}, "fewer patches"),
    ],
)
def test_a_bad_setting_is_refused_before_any_work(data, tmp_path, settings, message):
    with pytest.raises(LeafgaugeError, match=message):
        FrozenAblation(data, (data,), tmp_path / "study", 2, 0, settings).run(1, print)
    assert not (tmp_path / "study").exists()


@torch.no_grad()
def test_finding_only_the_leaf_gives_no_lesion_ap():
    settings = DsDetrSettings(width=32, hidden=8, encoder_layers=1, decoder_layers=1, queries=1)
    task = CachedDetr(2, settings, 4).eval()
    task.detector.box_head.last.weight.zero_()
    task.detector.box_head.last.bias.zero_()
    boxes = torch.tensor([[0.5, 0.5, 0.5, 0.5], [0.4, 0.4, 0.1, 0.1]])
    val = {"features": torch.zeros(1, 4, 2, 2), "labels": [torch.tensor([0, 1])], "boxes": [boxes]}
    metrics = box_validation(task, val, Classes(("background", "leaf", "rust")))["metrics"]
    assert (metrics["box_ap"], metrics["lesion_ap50"]) == pytest.approx((0.5, 0))
