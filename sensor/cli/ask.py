"""`ask`: puts a question about a stored alert, actor or proposal to the assistant."""

import asyncio
import json
from typing import Annotated

from typer import Argument

from sensor.cli import options
from sensor.core.errors import InputError


def ask(
    id: Annotated[str, Argument(metavar="ID", help="An alert's, an actor's or a proposal's.")],
    question: Annotated[str, Argument(metavar='"QUESTION"', help="Anything that its pictures can answer.")],
    config: options.Config = None,
    data_dir: options.DataDir = None,
    as_json: options.Json = False,
) -> None:
    """Ask the assistant about stored pictures. It works beside a running daemon."""
    from sensor.assistant.past import StoredQuestion

    settings = options.settings_from(config, data_dir=data_dir)
    if not (folder := settings.data_folder()).is_dir():
        raise InputError(f"there is no data folder {folder}; give the --data-dir that the events were stored in")
    result = asyncio.run(StoredQuestion(settings, id, question).answered())
    print(json.dumps(result) if as_json else result["answer"])
