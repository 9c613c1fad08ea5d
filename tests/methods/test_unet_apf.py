import numpy as np
import pytest
import torch
from spotted_sets import RUSTS, spotted

from leafgauge.methods.baselines.apf_network import ApfNetwork
from leafgauge.methods.baselines.apf_patches import patch_list, selected_windows
from leafgauge.methods.baselines.pixel_method import as_maps
from leafgauge.methods.baselines.unet_apf import ApfSettings, UnetApf


@pytest.mark.parametrize(("pixels", "windows"), [(163, 0), (164, 1)])
def test_a_window_needs_more_than_1_percent(pixels, windows):
    selection = np.zeros((128, 128), np.uint8)
    selection.ravel()[:pixels] = 1
    assert len(selected_windows(selection, 128)) == windows


def test_windows_lie_32_apart_and_reach_the_border():
    selection = np.zeros((100, 300), np.uint8)
    selection[:20, 130:150] = selection[80:, 290:] = 1
    assert selected_windows(selection, 128).tolist() == [[0, x] for x in (32, 64, 96, 128, 192)]


def test_feedback_adds_false_alarms_and_drops_nothing():
    method, sample = UnetApf(RUSTS, ApfSettings.resolve({"preset": "tiny"})), spotted(0, shape=(192, 192))
    first = {*map(tuple, patch_list([sample], 64))}

    def after(prediction):
        method.predicted = lambda photo: prediction
        return {*map(tuple, method.false_alarms([sample], 0))}

    alarm = np.zeros_like(sample.class_map)
    assert after(alarm) == after(sample.class_map) == first
    alarm[180:, 180:] = 1
    assert after(alarm) == first | {(0, 128, 128)}


def test_the_paper_feeds_back_before_epochs_6_and_11():
    method = UnetApf(RUSTS, ApfSettings.resolve({"preset": "paper", "width": 2, "batch_size": 1}))
    method.batch_maker([spotted(0)])  # two windows, so two steps an epoch
    due = [
        (rounds, step)
        for rounds in (0, 1)
        for step in (9, 10, 19, 20)
        if method.feedback_due(rounds, step, 0.9)
    ]
    assert due == [(0, 10), (0, 19), (0, 20), (1, 20)]


def test_the_papers_network_has_31_million_parameters_and_its_pooling_halves():
    with torch.device("meta"):
        network = ApfNetwork(64, 2)
    assert round(sum(parameter.numel() for parameter in network.parameters()) / 1e6, 1) == 31.0
    assert network.pool(torch.zeros(1, 1, 128, 18)).shape[2:] == (64, 9)


def test_class_probabilities_as_maps():
    tissue, diagnosis = as_maps(torch.tensor([0.1, 0.2, 0.3, 0.4]).log().view(4, 1, 1), first_disease=2)
    assert tissue.sigmoid().flatten().tolist() == pytest.approx([0.9, 0.7])
    assert diagnosis.flatten().tolist() == pytest.approx([0.3, 0.3, 0.4])
