"""`models`: lists the models, and pulls them ahead of time."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from sensor.cli import options
from sensor.core.errors import InputError
from sensor.inference.cards import all_cards, load_card
from sensor.inference.store import ModelStore

app = typer.Typer()


@app.callback(invoke_without_command=True)
def models(context: typer.Context, config: options.Config = None, as_json: options.Json = False) -> None:
    """List the models, or pull them ahead of time."""
    if context.invoked_subcommand is None:
        list_models(config, as_json)


@app.command("list")
def list_models(config: options.Config = None, as_json: options.Json = False) -> None:
    """List the models, and whether each is ready for use without a network."""
    store = ModelStore(options.settings_from(config).models_dir)
    table = Table("Model", "Role", "Ready", "Licence", "What it is", box=None)
    for card in all_cards():
        ready = store.is_ready(card)
        table.add_row(card.name, card.role, "yes" if ready else "no", card.licence, card.summary)
        if as_json:
            fields = card.model_dump(include={"name", "role", "summary", "licence", "repo", "revision"})
            print(json.dumps({**fields, "ready": ready}))
    if not as_json:
        Console().print(table)
        print(f"\nKept in {store.folder}")


@app.command()
def pull(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME...]")] = None,
    source: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="The file that you supply.")] = None,
    config: options.Config = None,
    backbone: options.Backbone = None,
    detector: options.Detector = None,
    labeler: options.Labeler = None,
    as_json: options.Json = False,
) -> None:
    """Download and build the named models, or all that the settings need."""
    from sensor.inference.variants import derive_ahead
    from sensor.naming.namer import Namer
    from sensor.naming.registry import labeler_of
    from sensor.pipeline.preparation import needed_cards

    settings = options.settings_from(config, backbone=backbone, detector=detector, labeler=labeler)
    store = ModelStore(settings.models_dir)
    cards = [load_card(name) for name in names] if names else needed_cards(settings)
    if source:
        if not names or len(names) != 1:
            raise InputError("--from goes with one model; name it, as in: models pull c3d --from FILE")
        store.install(cards[0], source)
    for card in cards:
        if names and card.url and not store.is_ready(card):
            store.fetch_from_makers(card)
        store.pull(card)
        for graph in card.graphs:
            derive_ahead(store.graph(card, graph), settings.device, settings.precision)
    if not names and settings.needs_labeler():
        labeler_of(settings).warm_up(settings)
        Namer(settings)  # embeds the phrases, which would otherwise delay the first start
    for card in cards:
        print(json.dumps({"name": card.name, "ready": True}) if as_json else f"{card.name} is ready")
