"""The list of commands."""

from importlib.metadata import version
from typing import Annotated

import typer

from sensor.cli import (
    analyze,
    ask,
    backup,
    confirm,
    demo,
    discover,
    doctor,
    evaluate,
    fit_pca,
    keygen,
    label,
    listen,
    mark,
    models,
    report,
    run,
    search,
)

app = typer.Typer(
    help="Watches video and says when something happened and what it was.",
    add_completion=False,
    pretty_exceptions_enable=False,  # those would print locals, and so passwords
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(listen.listen)
app.command()(analyze.analyze)
app.command()(label.label)
app.command()(search.search)
app.command()(report.report)
app.command()(mark.mark)
app.command()(ask.ask)
app.command()(demo.demo)
app.command()(doctor.doctor)
app.command()(confirm.confirm)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(discover.discover)
app.command()(keygen.keygen)
app.command("eval")(evaluate.evaluate)
app.command("fit-pca")(fit_pca.fit)
app.add_typer(models.app, name="models")


def _print_version(wanted: bool) -> None:
    if wanted:
        print("action-sensor", version("action-sensor"))
        raise typer.Exit


@app.callback()
def _common(
    _: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    pass
