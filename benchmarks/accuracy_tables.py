"""For accuracy.py: from the photos' rows to Markdown tables."""

import pandas as pd

from leafgauge.scoring.agreement import agreement

MOVED_POINTS, FAR_POINTS, NEAR_POINTS = 5, 10, 3
BLIGHTED_AND_HEALTHY = ["tomato__early_blight", "tomato__late_blight", "tomato__healthy"]


def markdown(title, rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(name, "") for name in columns] for row in rows)]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def number(value, places):
    return "" if pd.isna(value) else f"{value:.{places}f}"


def share(part, whole):
    return f"{part} of {whole} ({100 * part / whole:.0f} %)" if whole else ""


def share_true(values):
    return share(values.sum(), len(values))


def agreed(rows, column, reference=None):
    """A photo in which no leaf was found reads 0, since leaving it out would flatter the model."""
    reference = f"true_{reference or column}"
    known = rows[rows[reference].notna()]
    return agreement(known[reference].tolist(), known[column].fillna(0).tolist())


def pooled_iou(rows, kind):
    either = rows[f"{kind}_either_px"].sum() if f"{kind}_either_px" in rows else 0
    return number(rows[f"{kind}_both_px"].sum() / either, 3) if either else ""


def right_counts(rows):
    return share_true((rows.leaves == rows.true_leaves)[rows.true_leaves.notna()])


def area_errors(rows):
    return 100 * (rows.leaf_px / rows.true_leaf_px - 1).abs()


def outline_figures(rows):
    return {
        "photos": len(rows),
        "right count": right_counts(rows),
        "mean area error, %": number(area_errors(rows).mean(), 1),
        "largest, %": number(area_errors(rows).max(), 1),
    }


def scan_figures(rows):
    severity = agreed(rows, "severity_pct")
    pliman = agreed(rows, "pliman_pct", "severity_pct").ccc if "pliman_pct" in rows else None
    return outline_figures(rows) | {
        "severity CCC": number(severity.ccc, 3),
        "pliman's": number(pliman, 3),
        "severity error": number(severity.mae, 1),
        "eaten CCC": number(agreed(rows, "eaten_pct").ccc, 3),
        "leaf IoU": pooled_iou(rows, "leaf"),
        "lesion IoU": pooled_iou(rows, "lesion"),
    }


def scans(sets):
    lines = []
    for name, rows in sets.items():
        groups = [(name, "no", rows)]
        if not rows.held_out.all():
            groups = [(f"{name}, held out", "its other photos", rows[rows.held_out])]
            groups.append((f"{name}, all", f"{(~rows.held_out).sum()} of these", rows))
        lines += [{"set": label, "trained on": used} | scan_figures(some) for label, used, some in groups]
    if len(sets) > 1:
        rows = pd.concat(sets.values(), ignore_index=True)
        lines.append({"set": "together, held out"} | outline_figures(rows[rows.held_out]))
        lines.append({"set": "together, all"} | outline_figures(rows))
    return markdown("Real scans", lines)


def leaflets(rows):
    matched = share(rows.matched.sum(), rows.outlines.sum())
    line = {"set": "leaflets", "photos": len(rows), "large outlines matched at IoU 0.75": matched}
    return markdown("Leaves on the plant", [line])


def labelled(sets):
    lines = [
        {
            "set": name,
            "photos": len(rows),
            "lesion IoU": pooled_iou(rows, "lesion"),
            "severity CCC": number(agreed(rows, "severity_pct").ccc, 3),
            "right count": right_counts(rows),
            "median area error, %": number(area_errors(rows).dropna().median(), 1),
        }
        for name, rows in sets.items()
    ]
    return markdown("Labelled validation photos", lines)


def movement(rows):
    """A leaf that is found on one side only has no difference to average, but it has moved."""
    moved = (rows.severity_pct - rows.true_severity_pct).abs()
    lost = rows.severity_pct.isna() != rows.true_severity_pct.isna()
    return {
        "mean change of severity": number(moved.mean(), 2),
        f"over {MOVED_POINTS} points": share_true((moved > MOVED_POINTS) | lost),
        "count changes": share_true(rows.leaves != rows.true_leaves),
    }


def warm_minus_cool(rows):
    warm, cool = (rows.severity_pct[rows.change == name].reset_index(drop=True) for name in ("warm", "cool"))
    gap = warm - cool
    return {"warm minus cool, absolute": number(gap.abs().mean(), 2), "signed": number(gap.mean(), 2)}


def steadiness(sets):
    together = pd.concat(sets.values(), ignore_index=True)
    groups = sets | ({"together": together} if len(sets) > 1 else {})
    lines = [{"photos": name} | movement(rows) | warm_minus_cool(rows) for name, rows in groups.items()]
    lines += [{"photos": name} | movement(rows) for name, rows in together.groupby("change", sort=False)]
    return markdown("Steadiness", lines)


def flags(sets):
    """A photo in which no leaf was found has no number to warn of, and is left out."""
    single = {
        name: rows[(rows.true_leaves == 1) & rows.true_severity_pct.notna()] for name, rows in sets.items()
    }
    single = {name: rows for name, rows in single.items() if len(rows)}
    if len(single) > 1:
        single["together"] = pd.concat(single.values(), ignore_index=True)
    lines = []
    for name, rows in single.items():
        error = (rows.severity_pct - rows.true_severity_pct).abs()
        lines.append(
            {
                "set": name,
                f"flagged, of those over {FAR_POINTS} points off": share_true(
                    rows.flagged[error > FAR_POINTS]
                ),
                f"of those within {NEAR_POINTS}": share_true(rows.flagged[error <= NEAR_POINTS]),
                "of all": share_true(rows.flagged[error.notna()]),
            }
        )
    if "field" in sets:
        lines.append({"set": "field", "of all": share_true(sets["field"].flagged)})
    return markdown("Flags", lines) if lines else "None of these sets has single leaves of known severity."


def leafless(rows, diseases):
    scenes, leaves = rows[rows.folder == "no_leaf"], rows[rows.folder != "no_leaf"]
    truth = leaves.folder.str.split("__").str[1]
    is_right, is_healthy = leaves.verdict == truth, truth == "healthy"
    checks = {
        "leafless scenes given `no_leaf`, held out": (scenes.verdict == "no_leaf")[scenes.held_out],
        "the same, all": scenes.verdict == "no_leaf",
        "held-out healthy leaves called healthy": is_right[is_healthy],
        "held-out diseased leaves called diseased": leaves.verdict.isin(diseases)[~is_healthy],
    }
    if {"early_blight", "late_blight"} <= set(diseases):
        label = "held-out blighted and healthy tomato leaves named rightly"
        checks[label] = is_right[leaves.folder.isin(BLIGHTED_AND_HEALTHY)]
    for folder in leaves.folder[is_healthy | truth.isin(diseases)].unique():
        checks[f"held-out `{folder}` named rightly"] = is_right[leaves.folder == folder]
    lines = [{"check": label, "right": share_true(values)} for label, values in checks.items()]
    return markdown("Photos without masks", lines)
