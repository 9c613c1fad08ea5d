"""`leafgauge evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from leafgauge.cli.class_option import ClassOption, new_class_names
from leafgauge.cli.terminal import progress_bar, say


def evaluate(
    data: Annotated[
        Path, typer.Argument(help="Labelled photos. Only val/ is scored, or else test/, if it has one.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for metrics.json and report.html.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="A name from 'leafgauge models', a model folder, or hf:OWNER/REPO.  [default: general]"
        ),
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="Instead of a model: another tool's COCO json, or a folder of masks.")
    ] = None,
    classes: ClassOption = None,
    severe_at: Annotated[float, typer.Option(help="Severity in percent from which a leaf is severe.")] = 10.0,
    zoom: Annotated[
        float | None, typer.Option(help="A canopy model's working scale: 0.5 halves each photo.")
    ] = None,
    min_score: Annotated[
        float | None, typer.Option(help="Score from which a COCO result counts in severity.  [default: 0.5]")
    ] = None,
    coco_ids: Annotated[
        Path | None, typer.Option(help="The COCO file whose ids the results use, if not ground_truth.json.")
    ] = None,
) -> None:
    """Score a model, or another tool's output, on labelled photos."""
    from leafgauge.evaluation.evaluate import REPORT_FILE
    from leafgauge.evaluation.evaluate import evaluate as score

    with progress_bar("Scoring") as progress:
        result = score(
            data,
            model=model,
            predictions=predictions,
            out=out,
            classes=new_class_names(classes),
            severe_at=severe_at,
            zoom=zoom,
            min_score=min_score,
            coco_ids=coco_ids,
            progress=progress,
        )
    for line in result.lines():
        say(line)
    say(f"Report: {out / REPORT_FILE}")
    if result.metrics["refused_photos"]:
        raise typer.Exit(1)
