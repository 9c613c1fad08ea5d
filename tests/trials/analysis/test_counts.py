import pytest
from trial_files import cells, write_results, write_rows

import leafgauge


@pytest.mark.parametrize(
    ("column", "words"), [("rust_count", "rust count"), ("rust_per_cm2", "rust count per cm²")]
)
def test_counts_of_spots_are_ranked_as_they_are(tmp_path, column, words):
    counts = {"101.jpg": [700, 900], "102.jpg": [3, 0]}
    results = write_results(tmp_path / "results", dict.fromkeys(counts, 5))
    rows = [
        {"photo": name, "leaf": number, column: count}
        for name, own in counts.items()
        for number, count in enumerate(own, 1)
    ]
    write_rows(results / "leaves.csv", rows)
    (tmp_path / "book.csv").write_text("plot\n101\n102\n")
    result = leafgauge.trial(results, tmp_path / "book.csv", value=column, out=tmp_path / "trial")
    assert cells(result, "ranking", "plot", column) == [("102", 1.5), ("101", 800)]
    assert "incidence_pct" not in result.to_pandas("plots")
    assert f"{words} is the mean over its leaves." in (tmp_path / "trial/report.html").read_text("utf-8")
