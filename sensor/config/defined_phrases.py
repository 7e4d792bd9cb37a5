"""Tells when a rule loses the definition of its phrase: the other wordings, the threshold or the examples.

A rule's phrase that is in no list is watched for by its words alone. So if a defined phrase were renamed or removed,
its rule would stay armed, and perhaps never fire again.
"""

from collections.abc import Collection

from sensor.config.names import admits, plain
from sensor.config.phrases import Phrase
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings

Use = tuple[str, str]  # a camera, and the plain name of a phrase that a rule names there


def named_phrases(rules: Collection[RuleSettings], settings: Settings) -> dict[Use, Phrase | None]:
    """What the rules name on each camera, with its entry in that camera's list if it has one."""
    uses: dict[Use, Phrase | None] = {}
    for camera in settings.cameras:
        if named := {plain(name) for rule in rules if admits(rule.cameras, camera) for name in rule.phrases}:
            listed = _listed(settings, camera)
            uses |= {(camera, name): listed.get(name) for name in named}
    return uses


def defined_phrases(rules: Collection[RuleSettings], settings: Settings, before: Collection[Use] = ()) -> set[Use]:
    """The rules' phrases that have a definition in a camera's list, or had one `before` and are no longer listed."""
    return {
        use
        for use, phrase in named_phrases(rules, settings).items()
        if ((phrase.also or phrase.examples or phrase.threshold is not None) if phrase else use in before)
    }


def lost_phrase(rule: RuleSettings, settings: Settings, before: Collection[Use]) -> tuple[str, str] | None:
    """A camera, and a phrase of the rule that had a definition there `before` and is no longer listed."""
    named = {plain(name): name for name in rule.phrases}
    for camera, name in sorted(use for use in before if use[1] in named):
        if camera in settings.cameras and admits(rule.cameras, camera) and name not in _listed(settings, camera):
            return camera, named[name]
    return None


def _listed(settings: Settings, camera: str) -> dict[str, Phrase]:
    return {plain(phrase.name): phrase for phrase in settings.listed_phrases(camera)}
