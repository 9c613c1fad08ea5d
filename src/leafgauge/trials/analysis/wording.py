"""What a trial's report says in words: its methods paragraph, and what a reader must know."""

import re

import numpy as np
import pandas as pd

from leafgauge.core.version import __version__
from leafgauge.core.words import count_of
from leafgauge.reports.glossary import in_words
from leafgauge.reports.methods import scale_in_words
from leafgauge.trials.advice import Advice, Choice
from leafgauge.trials.analysis.analyse import Analysis
from leafgauge.trials.analysis.least_squares import MAX_LETTERED
from leafgauge.trials.measure_names import measure_name
from leafgauge.trials.stored_tables import caveat_of, measuring_methods
from leafgauge.trials.tables.cells import header_key
from leafgauge.trials.tables.table import Table


def left_out_counts(left_out: pd.DataFrame) -> list[str]:
    """Such as '2 photos with no plot' and '1 photo left out (no leaf found)'."""
    reasons = left_out["reason"].where(left_out["what"].str.endswith("left out"), "")
    phrases = []
    for (what, reason), count in left_out.groupby([left_out["what"], reasons], sort=False).size().items():
        noun = re.split(" (?:with|left|not) ", what)[0]
        phrases.append(count_of(count, noun) + what.removeprefix(noun) + (f" ({reason})" if reason else ""))
    return phrases


def flag_sentence(trial: Analysis, *, with_kinds: bool = False) -> str:
    """The flags' names are for a report, which explains them, and not for a paper."""
    measured = trial.measured
    if (unit := measured.unit) == "score":
        return ""
    if trial.options.exclude_flagged:
        return f"{measured.units.title()} that automatic quality checks had flagged were excluded."
    flagged = int(np.count_nonzero(measured.flags[trial.counted]))
    kinds = ", ".join(
        f"{in_words(name)}: {count:,}" for name, count in measured.flag_counts(trial.counted).most_common()
    )
    if not flagged:
        return f"Automatic quality checks flagged none of these {measured.units}."
    which = f" ({kinds})" if with_kinds else ""
    return f"Automatic quality checks flagged {count_of(flagged, unit)}{which}, which counted like the rest."


def notes_of(trial: Analysis) -> list[str]:
    notes = [
        *filter(None, dict.fromkeys(map(caveat_of, trial.records.values()))),
        *trial.notes,
        *trial.book.notes,
    ]
    if header_key(column := trial.book.plot_column) != "plot":
        theirs = ", and its column plot is fieldbook_plot" if trial.book.table.find("plot") else ""
        notes.append(f"In these tables, plot is the field book's column {column}{theirs}.")
    if trial.measured.flags[trial.counted].any():
        choice = Choice(f"Leave out flagged {trial.measured.units}", {"exclude_flagged": True})
        notes.append(
            Advice(flag_sentence(trial, with_kinds=True), "--exclude-flagged leaves them out.", [choice])
        )
    sites = trial.design.sites_of(trial.points["plot"])
    close = any((np.diff(np.unique(days)) <= 2).any() for _, days in trial.points["day"].groupby(sites))
    if close and trial.progress["note"].str.contains("lacks|missing").any():
        notes.append(
            Advice(
                "Some dates are only a day or two apart.",
                "If one assessment took 3 days, give --visit-days 3.",
                [Choice("One assessment took up to 3 days", {"visit_days": 3})],
            )
        )
    if bridged := _bridged(trial):
        notes.append(f"The curves of {count_of(bridged, 'plot')} bridge a missing date, as their notes say.")
    if trial.options.by:
        for note, count in trial.ranking["note"].value_counts().items():
            notes += [f"{count:,} of {len(trial.ranking):,} treatments: {note}."] if note else []
        if trial.ranking["mean"].count() > MAX_LETTERED:
            notes.append(f"There are no letter groups for more than {MAX_LETTERED} treatments.")
    if trial.placed.duplicated().any():
        notes.append("There is no field map, since several plots have the same row and column.")
    return notes


def _bridged(trial: Analysis) -> int:
    return int((trial.progress["audpc"].notna() & (trial.progress["note"] != "")).sum())


def methods_of(trial: Analysis, left_out: pd.DataFrame) -> str:
    measured, options, points = trial.measured, trial.options, trial.points
    amount = measure_name(measured.column)
    used = trial.summaries[trial.summaries["units"] > 0]
    photos = count_of(len(pd.unique(measured.sample_photo[measured.sample[trial.counted]])), "photo")
    source = photos if measured.canopy else f"{count_of(int(trial.counted.sum()), 'leaf')} in {photos}"
    if trial.scores is not None:
        source = count_of(int(trial.counted.sum()), "visual score")
    sites = trial.design.plots["site"][used["plot"]].nunique()
    sentences = [
        *(measuring_methods(trial.records) if trial.scores is None else [_scoring(trial, trial.scores)]),
        f"The trial was analysed with leafgauge {__version__}, from {source} of "
        f"{count_of(used['plot'].nunique(), 'plot')}"
        + (f" at {count_of(sites, 'site')}" if options.site else "")
        + (f" on {count_of(points['day'].nunique(), 'date')}." if trial.dated else "."),
        f"A plot's {amount} is the mean over its {measured.units}"
        + (
            f", and its incidence is the percentage of them with {amount} above "
            f"{options.incidence_above:g} %."
            if trial.scale
            else "."
        ),
    ]
    if trial.scale and not measured.canopy:
        sentences.append(f"McKinney's severity index was based on {scale_in_words(trial.scale.name)}.")
    if options.visit_days > 1:
        sentences.append(
            f"{measured.source.title()}s taken within {options.visit_days} days were one assessment, dated "
            "by its first."
        )
    if trial.ranked_on != "value":
        sentences.append(
            "The areas under the disease progress curve (AUDPC, by trapezoids) and stairs (AUDPS) were "
            f"computed for the {count_of(trial.progress['audpc'].count(), 'plot')} measured on both the "
            f"first and the last date{' of their site' if options.site else ''}; "
            f"{_bridged(trial) or 'none'} of them lacked a date in between."
        )
    sentences += [_comparison(trial)] if options.by else []
    omitted = left_out_counts(left_out)
    sentences += [
        flag_sentence(trial),
        f"Not counted: {'; '.join(omitted)}." if omitted else "Nothing was left out.",
    ]
    return " ".join(filter(None, sentences))


def _scoring(trial: Analysis, scores: Table) -> str:
    kind = "as percentages" if trial.scale else "on a rating scale"
    return (
        f"Disease was scored visually, {kind} ({measure_name(scores.headers[0])}). [Add who scored it, and "
        "with what aid.]"
    )


def _comparison(trial: Analysis) -> str:
    by, block = (in_words(" \u00d7 ".join(columns)) for columns in (trial.book.groups, trial.book.blocks))
    start = f"Levels of {by} were compared on {measure_name(trial.ranked_column)}, with the plot as the unit"
    if trial.ranking["mean"].isna().all():
        return f"Levels of {by} could not be compared."
    if trial.design.adjusted:
        site = trial.options.site if trial.design.plots["site"].max() else None
        effects = " within ".join(filter(None, [block, site]))
        model = f"by least-squares means from an additive model with fixed effects of {by} and {effects}"
    else:
        model = "by their means, with 95 % t intervals from each level's own plots"
    if trial.anova.lsd is None:
        return f"{start}, {model}."
    return (
        f"{start}, {model}. Fisher's least significant difference (5 %, {trial.anova.df} residual degrees of "
        f"freedom, averaged over pairs) was {trial.anova.lsd:.4g}."
    ) + ("" if trial.anova.hsd is None else " Letter groups are by the Tukey-Kramer test at 5 %.")
