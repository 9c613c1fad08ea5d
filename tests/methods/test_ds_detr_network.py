import math

import pytest
import torch
from instance_helpers import PLAIN, drawn_leaf, noise_photos, shaken, tiny, train_for

from leafgauge.methods.ds_detr.decoder import DecoderLayer
from leafgauge.methods.ds_detr.encoder import EncoderLayer
from leafgauge.methods.ds_detr.irpe import RelativePosition, buckets, piecewise_index
from leafgauge.methods.ds_detr.layers import start_at
from leafgauge.methods.ds_detr.mask_priors import box_prior
from leafgauge.methods.ds_detr.method import DsDetr
from leafgauge.methods.ds_detr.multi_scale import LevelMixer
from leafgauge.methods.ds_detr.position import cell_coordinates, grid_of
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.ds_detr.smca import GaussianPrior, log_gaussian

SWITCHES = [{"smca": True}, {"irpe": True}, {"multi_scale": True}, dict.fromkeys(PLAIN, True)]


def cells(rows, columns):
    return cell_coordinates(torch.zeros(rows, columns))


@torch.no_grad()
def test_masks_of_some_queries_equal_those_of_all():
    network = shaken(tiny(DsDetr)).network
    found = network.detector(noise_photos(2, 256, 256))
    photo, query = torch.arange(20) // 10, torch.arange(20) % 10
    masks, attention = (
        network.mask_head(found, photo, query),
        network.mask_head.attention(found, photo, query),
    )
    assert masks.shape == (20, 64, 64) and attention.shape == (20, 4, 8, 8)
    torch.testing.assert_close(attention.sum((1, 2, 3)), torch.ones(20))
    some = [17, 3]
    torch.testing.assert_close(
        network.mask_head(found, photo[some], query[some]), masks[some], atol=1e-4, rtol=0
    )


@torch.no_grad()
def test_padded_keys_get_no_attention():
    network = shaken(tiny(DsDetr)).network
    found = network.detector(noise_photos(1, 96, 128), torch.tensor([[50, 96]]))
    attention = network.mask_head.attention(found, torch.tensor([0]), torch.tensor([0]))
    assert (attention[..., 2:] == 0).all() and (attention[..., :2] > 0).all()

    grid, real = found.grid, found.grid.cells_xy[:, 0] < 2
    outputs = []
    for tokens in (found.memory, found.memory + 5 * torch.randn(1, 12, 64) * ~real[:, None]):
        encoded = network.detector.encoder[0](tokens, grid.position, grid.padding, buckets(grid.cells_xy))
        decoded, _ = network.detector.decoder(network.detector.queries[None], [(tokens, grid)], None)
        outputs.append((encoded[:, real], decoded))
    torch.testing.assert_close(*outputs)


def test_box_prior_is_zero_inside_the_box_and_falls_outside():
    prior = box_prior(torch.tensor([[0.25, 0.5, 0.25, 1]]), torch.tensor([[64, 32]]), torch.zeros(1, 8, 16))
    assert prior[0, 3, :8].tolist() == [-3, -1, 0, 0, 0, 0, -1, -3]


@pytest.mark.parametrize("switch", SWITCHES)
def test_only_smca_changes_the_outputs_at_once_and_every_switch_learns(switch):
    plain, switched = shaken(tiny(DsDetr, **PLAIN)), tiny(DsDetr, **PLAIN | switch).eval()
    switched.load_trained(plain.state_dict(), plain.classes)
    photo, everything = noise_photos(1, 256, 160), torch.tensor(0.0)
    with torch.no_grad():
        wanted, got = plain.graph()(photo, everything), switched.graph()(photo, everything)
    if "smca" in switch:
        assert (got[2] - wanted[2]).abs().max() > 1e-3
    else:
        torch.testing.assert_close(got, wanted, atol=1e-3, rtol=1e-4)

    train_for(switched, [drawn_leaf(0, 96, 96)], 4)
    known = plain.state_dict()
    added = {name: value for name, value in switched.named_parameters() if name not in known}
    assert added and [name for name, value in added.items() if not value.grad.any()] == []


@pytest.mark.parametrize(("switch", "added"), [("smca", 184_514), ("irpe", 15_552)])
def test_added_parameters(switch, added):
    sizes = {"width": 256, "heads": 8, "encoder_layers": 6, "decoder_layers": 6}
    off, on = (tiny(DsDetr, **sizes, **given) for given in (PLAIN, PLAIN | {switch: True}))
    assert sum(p.numel() for p in on.parameters()) - sum(p.numel() for p in off.parameters()) == added


def test_gaussian_peaks_at_its_centre_and_x_follows_columns():
    centre, scales = torch.tensor([4.2, 0.9]), torch.tensor([1.0, 3.0])
    prior = log_gaussian(cells(3, 6), centre, scales).view(3, 6)
    assert prior.max() <= 0 and prior[1, 4] == prior.max()
    assert prior[2, 0] == pytest.approx(-(4.2**2 + 9 * 1.1**2) / 8)
    torch.testing.assert_close(log_gaussian(cells(3, 6), centre, 2 * scales).view(3, 6), 4 * prior)
    assert not log_gaussian(cells(3, 6), centre, 0 * scales).any()


@pytest.mark.parametrize(("stride", "factor"), [(16, 0.5), (32, 1), (64, 2)])
def test_gaussian_starts_two_cells_wide_as_in_the_paper(stride, factor):
    smca, summary = GaussianPrior(16, 2, [stride], neutral=False), torch.randn(1, 1, 16)
    grid = grid_of(torch.zeros(1, 16, 4, 6), stride, torch.tensor([[6, 4]]) * stride, padded=False)
    centres = torch.tensor([3, 2]) + smca.offsets[str(stride)](summary).view(2, 1, 2)
    wanted = -factor * (grid.cells_xy - centres).square().sum(-1) / 8
    torch.testing.assert_close(smca(summary, torch.zeros(1, 1, 2), grid)[0, :, 0], wanted)


@pytest.mark.parametrize("gate", [0, 0.3, 1])
def test_level_weights_sum_to_one(gate):
    mixer = LevelMixer(DsDetrSettings(multi_scale=True))
    mixer.gate.data.fill_(gate)
    torch.testing.assert_close(mixer(torch.randn(2, 5, 256)).sum(-1), torch.ones(2, 5))


def test_piecewise_index():
    offsets = torch.arange(40.0)
    assert piecewise_index(offsets).tolist() == [0, 1, 2, 2] + [3] * 6 + [4] * 30
    assert torch.equal(piecewise_index(-offsets), -piecewise_index(offsets))


def test_buckets():
    bucket = buckets(cells(12, 13))
    assert bucket.unique().tolist() == list(range(81))
    assert (bucket.diagonal() == 40).all() and (bucket + bucket.T == 80).all()
    assert (bucket[1, 0], bucket[13, 0]) == (41, 49)
    assert torch.equal(buckets(cells(12, 13) + torch.tensor([5, 2])), bucket)


def test_relative_scores_equal_the_double_loop():
    irpe, queries, bucket = shaken(RelativePosition(4)), torch.randn(1, 2, 6, 4), buckets(cells(2, 3))
    scores = irpe(queries, bucket)
    for i in range(6):
        for j in range(6):
            wanted = queries[0, :, i] @ irpe.table[:, bucket[i, j]] / math.sqrt(4)
            torch.testing.assert_close(scores[0, :, i, j], wanted)


def test_a_zero_table_gives_plain_attention():
    layer = EncoderLayer(DsDetrSettings.resolve({"preset": "tiny"}), irpe=True)
    tokens, position = torch.randn(2, 1, 6, 64)
    with_table = layer(tokens, position, None, buckets(cells(2, 3)))
    layer.irpe = None
    torch.testing.assert_close(with_table, layer(tokens, position, None))


def test_zero_scales_give_plain_attention():
    plain, with_prior = (DecoderLayer(DsDetrSettings(width=32, heads=2, smca=on)) for on in (False, True))
    with_prior.load_state_dict(plain.state_dict(), strict=False)
    grid = grid_of(torch.zeros(1, 32, 4, 6), 32, torch.tensor([[192, 128]]), padded=False)
    inputs = *torch.randn(2, 1, 5, 32), [(torch.randn(1, 24, 32), grid)], torch.randn(1, 5, 2), None
    for scale, same in ((0, True), (1, False)):
        start_at(with_prior.smca.scales["32"], scale)
        assert torch.allclose(with_prior(*inputs), plain(*inputs), atol=1e-5) == same
