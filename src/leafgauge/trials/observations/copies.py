"""Photos that are byte-identical files, such as `101_a - Copy.jpg`."""

import numpy as np
import pandas as pd

from leafgauge.core.words import count_of
from leafgauge.trials.measured import Measured
from leafgauge.trials.observations.photo_plots import NONE


def find_copies(
    measured: Measured, contents: np.ndarray, plots: np.ndarray, days: np.ndarray
) -> tuple[dict[int, int], list[str]]:
    """The original of each sample that repeats one of its plot and day, and a note of other repeats.

    A corrected photo is the original, or else the one with the shortest name. Between plots or days, nothing
    says which is right.
    """
    content = pd.factorize(contents)[0][measured.sample_photo]
    if (content < 0).all():
        return {}, []
    usable = np.bincount(measured.sample, ~measured.excluded & ~np.isnan(measured.value), len(plots)) > 0
    samples = pd.DataFrame({"content": content, "code": measured.sample_code, "plot": plots, "day": days})
    samples = samples[(content >= 0) & (plots != NONE) & usable]
    samples = samples[samples.duplicated(["content", "code"], keep=False)]
    if samples.empty:
        return {}, []
    photos = measured.sample_photo[samples.index]
    corrected = measured.photos.where(photos).says("review", "corrected")
    samples = samples.assign(name=measured.names[photos], sample=samples.index)
    samples = samples.iloc[np.lexsort([samples["name"].map(len), ~corrected])]
    original = samples.groupby(["content", "code", "plot", "day"], dropna=False)["sample"].transform("first")
    is_copy = original != samples["sample"]
    kept = samples[~is_copy]
    first_name = kept.groupby(["content", "code"])["name"].transform("first")
    strays = kept["name"][kept["name"] != first_name]
    notes = [
        f"The same file counts for several plots or dates ({count_of(len(strays), 'repeat')}): {name} is "
        f"{first_name[at]}. Exclude in review those that are filed wrongly."
        for at, name in strays[:1].items()
    ]
    return original[is_copy].to_dict(), notes
