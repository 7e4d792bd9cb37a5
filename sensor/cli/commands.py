"""The list of commands."""

import importlib
import pkgutil

import typer

from sensor import cli

app = typer.Typer(
    help="Watches video and says when something happened and what it was.",
    add_completion=False,
    pretty_exceptions_enable=False,  # those would print locals, and so passwords
    rich_markup_mode=None,
)
for found in pkgutil.iter_modules(cli.__path__):
    if register := getattr(importlib.import_module(f"sensor.cli.{found.name}"), "register", None):
        register(app)
