from colour_graph import GREEN
from labelled_sets import save
from painted import read_rows
from taught_photos import ORANGE, leaf_photo, save_swatch


def test_swatches_to_counts(run, tmp_path, colour_model):
    save(tmp_path / "photos" / "a.png", leaf_photo()[105:])
    save_swatch(tmp_path / "a=b.png", GREEN)
    save_swatch(tmp_path / "rust.png", ORANGE)
    teach = ("teach", "photos", "-o", "mine", "--from", colour_model, "--swatch", "leaf=a=b.png", "--swatch")
    status, _, error = run(*teach, "rust.png")
    assert status != 0
    assert "CLASS=PICTURE" in error
    status, printed, _ = run(*teach, "Brown rust=rust.png")
    assert status == 0
    assert "from 2 colour samples" in printed
    assert run("measure", "photos", "-o", "out", "--model", "mine")[0] == 0
    assert read_rows(tmp_path / "out" / "leaves.csv")[0]["Brown rust_count"] == "6"
