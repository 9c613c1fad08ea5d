"""The commands. Each imports what is heavy inside its function, so that help appears at once."""

from typing import Annotated

import typer

from leafgauge.cli.ablate import ablate
from leafgauge.cli.agree import agree
from leafgauge.cli.compare import compare
from leafgauge.cli.convert import convert
from leafgauge.cli.demo import demo
from leafgauge.cli.diagrams import diagrams
from leafgauge.cli.evaluate import evaluate
from leafgauge.cli.launcher import launcher
from leafgauge.cli.marker import marker
from leafgauge.cli.measure import measure
from leafgauge.cli.models import models
from leafgauge.cli.pretrain import pretrain
from leafgauge.cli.review import review
from leafgauge.cli.teach import teach
from leafgauge.cli.train import train
from leafgauge.cli.trial import trial
from leafgauge.core.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command()(models)
app.command()(measure)
app.command()(review)
app.command()(launcher)
app.command()(teach)
app.command()(trial)
app.command()(agree)
app.command()(diagrams)
app.command()(marker)
app.command()(convert)
app.command()(train)
app.command()(pretrain)
app.command()(evaluate)
app.command()(ablate)
app.command()(compare)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"leafgauge {__version__}")
        raise typer.Exit


@app.callback()
def _leafgauge(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure plant disease from photos: leaves, lesions, severity, grade."""
