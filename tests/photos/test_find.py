import os
import re
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.find import find_photos
from leafgauge.photos.names import made_distinct, natural_order, on_disk
from leafgauge.results.corrections import CORRECTIONS
from leafgauge.results.folder import PICTURES


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names(paths, **options):
    return [source.name for source in find_photos(paths, **options)]


def test_a_folder_is_searched_through_in_natural_order(tmp_path):
    touch(
        tmp_path, "10.JPG", "2.jpeg", "plot/a.Tiff", "notes.txt", "._2.jpeg", ".cache/b.jpg", "@eaDir/c.jpg"
    )
    assert names(tmp_path) == ["2.jpeg", "10.JPG", "plot/a.Tiff"]
    assert names(str(tmp_path / "plot" / "a.Tiff")) == ["a.Tiff"]


def test_a_photo_given_twice_is_found_once(tmp_path):
    touch(tmp_path, "plot/a.jpg")
    assert names([tmp_path, tmp_path / "plot", tmp_path / "plot/../plot/a.jpg", tmp_path]) == ["plot/a.jpg"]


def test_equal_names_from_two_places_get_their_folders(tmp_path):
    touch(tmp_path, "may/x/a.jpg", "may/x/b.jpg", "june/x/A.jpg")
    assert names([tmp_path / "may/x", tmp_path / "june/x"]) == ["may/x/a.jpg", "may/x/b.jpg", "june/x/A.jpg"]
    assert names([tmp_path / "may/x/b.jpg", tmp_path / "june/x"]) == ["b.jpg", "A.jpg"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["a.jpg", "A.jpg", "a (2).jpg", "A (3).JPG", "\u00e9.jpg", "e\u0301.jpg"])))
def test_no_two_names_are_one_file_on_any_disk(given_names):
    distinct = made_distinct(given_names)
    assert len({on_disk(name) for name in distinct}) == len(given_names)
    assert distinct[:1] == given_names[:1]


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "in/plot/a.jpg", "elsewhere/b.jpg", "unrelated.jpg")
    links = {
        "in/up": ".",
        "in/alias": "in/plot",
        "in/more": "elsewhere",
        "elsewhere/back": "in",
        "in/me": "in/me",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert names(tmp_path / "in") == ["more/b.jpg", "plot/a.jpg"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_becomes_text(tmp_path):
    touch(tmp_path, os.fsdecode(b"caf\xe9.jpg"))
    assert names(tmp_path) == ["caf%E9.jpg"]


def test_results_are_never_input(tmp_path):
    touch(tmp_path, "a.jpg", "out/b.jpg", "old/run.json", "old/photos.csv", "old/masks/a.jpg.png")
    touch(tmp_path, *(f"old/{kind}/a.jpg.png" for kind in (*PICTURES, f"{CORRECTIONS}/images")))
    assert names(tmp_path, skip=tmp_path / "out") == ["a.jpg"]


def test_nothing_to_measure_is_said(tmp_path):
    for paths, problem in (
        (tmp_path, "No photos in"),
        (tmp_path / "x", "does not exist"),
        (3, "Expected a path"),
    ):
        with pytest.raises(LeafgaugeError, match=problem):
            find_photos(paths)


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.text("aA_/.0019", max_size=6), max_size=6))
def test_names_sort_by_their_words_and_numbers(given_names):
    def parts(name):
        return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())], name

    assert sorted(given_names, key=natural_order) == sorted(given_names, key=parts)


def test_searching_takes_little_more_memory_than_its_result(tmp_path):
    touch(tmp_path, *(f"plot{number % 20}/{number}.jpg" for number in range(2000)))
    tracemalloc.start()
    found = find_photos(tmp_path)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(found) == 2000
    assert peak < 1.5 * kept
