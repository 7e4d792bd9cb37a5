"""These routes read and change the phrases of all cameras, or of one."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired

from fastapi import APIRouter, Body, HTTPException, Query, Response

from sensor.config.edits import in_use
from sensor.config.merging import merged_phrases, new_twins
from sensor.config.names import admits, among, plain
from sensor.config.negation import negation_in, refuse_negations
from sensor.config.phrases import MAX_PHRASES, Phrase
from sensor.config.settings import Settings
from sensor.core.errors import InputError, StaleEdit
from sensor.outputs.status import Host
from sensor.storage import marking
from sensor.storage.edits import TAKE_BACK, EditedSettings
from sensor.web.editing import Editor, Values, edits_of
from sensor.web.example_names import ExampleNames
from sensor.web.media import Identifier
from sensor.web.shapes import JPEG, Like, Shape, about, fails

ListOf = Annotated[str | None, Query(description="The camera whose own list is meant; without it, the general list")]


class RulePhrase(Shape):
    name: str
    rules: list[str]


class PhraseList(Shape):
    phrases: list[Annotated[Any, Like(Phrase)]]
    set_aside: Annotated[dict[str, str], about("By name, why a stored phrase with a negation is not in use")]
    inherited: Annotated[bool, about("Whether they come from the general or the built-in list")]
    edited: Annotated[bool, about("Whether the console has changed them")]
    in_settings: Annotated[bool, about("Whether the settings have a list here")]
    cameras_with_own: list[str]
    for_rules: Annotated[list[RulePhrase], about("Those that are watched for only because rules name them")]


class PhraseText(Shape):
    text: Annotated[str, about("As in `name | another wording | 0.4`")]
    examples: NotRequired[list[str]]


class LastPhrases(Shape):
    replaces: Annotated[NotRequired[list[Phrase | PhraseText | str] | None], about("What you last read")]


class NewPhrases(LastPhrases):
    phrases: Annotated[list[Phrase | PhraseText | str] | None, about("With null, a camera uses the general list")]


def routes(host: Host, edited: EditedSettings, examples: ExampleNames) -> APIRouter:
    def stored(settings: Settings, camera: str | None) -> list[Phrase]:
        """Returns the list together with the phrases that are set aside, so that no other change drops them."""
        aside = [phrase for edit in edits_of(edited, camera, "actions") for phrase in edit.set_aside]
        return examples.shown({phrase.name: phrase for phrase in (*settings.listed_phrases(camera), *aside)}.values())

    def describe(settings: Settings, camera: str | None) -> dict[str, Any]:
        edits, own = edits_of(edited, camera, "actions"), (settings.camera(camera) if camera else settings).actions
        phrases = stored(settings, camera)
        return {
            "phrases": phrases,
            "set_aside": {each.name: fault for each in phrases if (fault := negation_in(each.wordings))},
            "inherited": own is None,
            "edited": bool(edits),
            "in_settings": (edits[0].replaced if edits else own) is not None,
            "cameras_with_own": [name for name, each in settings.cameras.items() if each.actions],
            "for_rules": _watched_for_rules(settings, camera),
        }

    router, editor = APIRouter(), Editor(host, edited, describe)

    def change(camera: str | None, mine: Any, seen: list[Phrase] | None) -> Response:
        """`mine` is a list, None for no list of its own, or TAKE_BACK."""

        def chosen(settings: Settings) -> Values:
            theirs = stored(settings, camera)
            if isinstance(mine, list):
                known = {wording for each in theirs for wording in each.wordings}
                refuse_negations((text for each in mine for text in each.wordings if text not in known), "not saved")
                _refuse_renaming(seen or (), mine, settings, camera)
                joined = examples.resolved(_joined(seen, mine, theirs), settings)
                return {"actions": [each.model_dump() for each in joined]}
            if seen is not None and seen != theirs:
                raise StaleEdit("not saved: someone has changed this list meanwhile; look at it again")
            return {"actions": mine}

        return editor.change(camera, chosen)

    @router.get("/phrases", response_model=PhraseList, responses=fails(404))
    def phrases(camera: ListOf = None) -> Response:
        """Gives the phrases that are watched for."""
        return editor.read(camera)

    @router.put("/phrases", response_model=PhraseList, responses=fails(404, 409))
    def set_phrases(body: Annotated[dict[str, Any], Body(), Like(NewPhrases)], camera: ListOf = None) -> Response:
        """Replaces the list of phrases, and answers once the new one is in use.

        A new wording with a negation gets 400, and so does a change that takes a rule's phrase away. A phrase that is
        sent without `examples` keeps those that it has. An example from a file is shown by its file name alone, and can
        be kept or removed; only `event:ID` can be added.
        """
        if "phrases" not in body or (body["phrases"] is None and camera is None):
            raise InputError('not saved: send a JSON object with a list of "phrases"')
        return change(camera, _phrases_in(body, "phrases"), _phrases_in(body, "replaces"))

    @router.delete("/phrases", response_model=PhraseList, responses=fails(404, 409))
    def reset_phrases(
        body: Annotated[dict[str, Any] | None, Body(), Like(LastPhrases)] = None, camera: ListOf = None
    ) -> Response:
        """Undoes the edit of the phrases, so that the settings apply again."""
        return change(camera, TAKE_BACK, _phrases_in(body or {}, "replaces"))

    @router.get("/examples/{event}/picture", responses=JPEG)
    def example_picture(event: Identifier) -> Response:
        """Gives the picture of the example `event:ID`, while that event is stored."""
        if (jpeg := marking.picture(host.settings.data_folder(), event)) is None:
            raise HTTPException(404, "that event has no picture, or it has expired")
        return Response(jpeg, media_type="image/jpeg")

    return router


def _phrases_in(body: dict[str, Any], key: str) -> list[Phrase] | None:
    if (items := body.get(key)) is None:
        return None
    if not isinstance(items, list) or len(items) > MAX_PHRASES:
        raise InputError(f'not saved: "{key}" is a list of up to {MAX_PHRASES} phrases')
    named: dict[str, Phrase] = {}
    for number, item in enumerate(items, 1):
        if not isinstance(item, str) or item.strip():
            phrase = _phrase(item, "not saved" + f": number {number} of the {key}" * (len(items) > 1))
            if named.setdefault(phrase.name, phrase) != phrase:
                raise InputError(f"not saved: '{phrase.name}' is given twice, in different ways; keep one")
    return list(named.values())


def _phrase(item: Any, origin: str) -> Phrase:
    """It may be text, an object, or an object with that `text` and its `examples`."""
    if isinstance(item, dict) and isinstance(item.get("text"), str | int | float):
        rest = {key: value for key, value in item.items() if key != "text"}
        item = _phrase(str(item["text"]), origin).model_dump() | rest
    return Phrase.checked(item, origin)


def _refuse_renaming(old: Sequence[Phrase], new: Sequence[Phrase], settings: Settings, camera: str | None) -> None:
    """A rule would go on watching for the old name, which is not what someone who renames a phrase expects."""
    before, after = ({plain(each.name): each.name for each in phrases} for phrases in (old, new))
    if len(gone := before.keys() - after.keys()) == len(after.keys() - before.keys()) == 1:
        cameras = [camera] if camera else [name for name, each in settings.cameras.items() if not each.actions]
        for name, rule in settings.rules.items():
            if admits(rule.cameras, *cameras) and (named := among(gone, rule.phrases)):
                raise in_use(name, "phrase", named[0])


def _joined(seen: Sequence[Phrase] | None, mine: Sequence[Phrase], theirs: Sequence[Phrase]) -> list[Phrase]:
    """A phrase that says nothing of examples keeps those that it has."""
    had = {each.name: each.examples for each in (theirs if seen is None else seen)}
    mine = [
        each if "examples" in each.model_fields_set else each.model_copy(update={"examples": had.get(each.name, ())})
        for each in mine
    ]
    joined = mine if seen is None else merged_phrases(seen, mine, theirs)
    if not joined:
        raise InputError("not saved: a list needs at least one phrase; add another before you remove the last")
    if twins := new_twins((each.name for each in theirs), (each.name for each in joined)):
        raise InputError("not saved: '{}' is the same phrase as '{}'; keep one".format(*twins))
    return joined


def _watched_for_rules(settings: Settings, camera: str | None) -> list[dict[str, Any]]:
    """Returns the phrases that only a rule asks for, on this camera or on any, each with those rules."""
    rules: dict[str, dict[str, None]] = {}
    for each in settings.cameras if camera is None else [camera]:
        for phrase in settings.phrases(each)[len(settings.listed_phrases(each)) :]:
            for name, rule in settings.rules.items():
                if admits(rule.cameras, each) and among(rule.phrases, [phrase.name]):
                    rules.setdefault(phrase.name, {})[name] = None
    return [{"name": phrase, "rules": list(names)} for phrase, names in rules.items()]
