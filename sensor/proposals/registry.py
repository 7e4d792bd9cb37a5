"""From the settings to a camera's proposer."""

from collections.abc import Callable

from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.proposals.proposer import Proposer


def _adaptive(settings: Settings, camera: str) -> Proposer:
    from sensor.proposals.adaptive import AdaptiveProposer

    return AdaptiveProposer(settings, camera)


def _paper(settings: Settings, camera: str) -> Proposer:
    from sensor.proposals.paper import PaperProposer

    return PaperProposer(settings.paper)


PROPOSERS: dict[str, Callable[[Settings, str], Proposer]] = {"adaptive": _adaptive, "paper": _paper}
IGNORING_ZONES = {"paper"}


def proposer_factory(settings: Settings) -> Callable[[Settings, str], Proposer]:
    if settings.proposer not in PROPOSERS:
        raise InputError(f"there is no proposer called '{settings.proposer}'; choose one of: {', '.join(PROPOSERS)}")
    return PROPOSERS[settings.proposer]
