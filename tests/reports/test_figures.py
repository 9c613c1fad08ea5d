import io

import matplotlib
from PIL import Image

from leafgauge.reports.figures import data_url, plot_png


def test_a_users_matplotlib_settings_change_no_plot():
    def draw(figure):
        figure.subplots().set(title="50 % of leaf_area")

    plain = plot_png(draw, (2, 1), 150)
    assert Image.open(io.BytesIO(plain)).size == (300, 150)
    with matplotlib.rc_context({"text.usetex": True, "text.color": "white", "savefig.bbox": "tight"}):
        assert plot_png(draw, (2, 1), 150) == plain


def test_a_data_url():
    assert data_url(b"Man", "png") == "data:image/png;base64,TWFu"
