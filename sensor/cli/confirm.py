"""`confirm`: ends the waits that follow a change of settings."""

from sensor.cli import options


def confirm(config: options.Config = None, data_dir: options.DataDir = None) -> None:
    """Let the running sensor delete now what only earlier settings kept.

    That is the events and media beyond its limits, what waits for destinations that it no longer has, and Home
    Assistant entities that it no longer feeds. /healthz lists the first two beforehand.
    """
    from sensor.storage.run_clock import ask_to_confirm

    folder = data_dir or options.settings_from(config).data_folder()
    ask_to_confirm(folder)
    print(f"The sensor on {folder} now keeps only what its present settings ask for.")
