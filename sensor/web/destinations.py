"""These routes list, try, add, change and remove destinations. No answer holds a secret, or an Apprise address."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException
from pydantic import Field

from sensor.config import reach
from sensor.config.added_destinations import AddedDestinations, names_in, rules_telling
from sensor.config.alerts import DestinationName
from sensor.config.destination_form import DestinationFields, DestinationForm, ServiceName
from sensor.core.errors import InputError
from sensor.core.validation import Section
from sensor.outputs.notifier import Notifier
from sensor.outputs.status import Host, OutputStatus
from sensor.outputs.webhook import Webhook
from sensor.storage.edits import EditedSettings
from sensor.web.shapes import fails
from sensor.web.trial_message import Tester

TRIED = "tried"  # the name of a destination that is not saved


class NewDestination(DestinationForm):
    name: DestinationName


class DestinationTrial(DestinationForm):
    destination: str | None = None  # whose stored fields fill the gaps


class NewLink(Section):
    url: Annotated[str, Field(max_length=200)] | None


@dataclass
class Destination:
    name: str
    origin: Literal["console", "settings"]
    service_name: str  # as its makers write it
    service: ServiceName | None  # the form that it was made with
    fields: DestinationFields | None  # only the console's show theirs
    secrets: list[str]  # the names of the secret fields that are stored
    rules: list[str]  # that tell it
    problem: str | None


@dataclass
class Link:
    url: str | None  # that links in messages begin with; without it they have none
    origin: Literal["console", "settings", "listening"] | None
    lets_others_in: bool  # False while only this machine can open the console
    port: int


@dataclass
class Destinations:
    destinations: list[Destination]
    link: Link


@dataclass
class TestOutcome:
    problem: str | None  # None if it arrived whole


def routes(host: Host, edited: EditedSettings, tester: Tester) -> APIRouter:
    router = APIRouter()

    def output(name: str) -> OutputStatus:
        kind = Notifier.kind if name in host.settings.notify else Webhook.kind
        return host.outputs.get(f"{kind} {name}") or OutputStatus()  # its follower starts a moment after the reload

    def check_exists(name: str) -> None:
        if name not in names_in(host.settings):
            raise HTTPException(404, "there is no destination of that name")

    def stored(name: str) -> DestinationForm:
        check_exists(name)
        if name not in edited.layers.destinations:
            raise InputError("this destination comes from the settings; change or remove it there")
        return edited.layers.destinations[name]

    def entry(name: str) -> Destination:
        form, own = edited.layers.destinations.get(name), host.settings.notify.get(name)
        return Destination(
            name=name,
            origin="console" if form else "settings",
            service_name=str(own.service().service_name) if own else "Webhook",
            service=form.service if form else None,
            fields=DestinationFields(**form.model_dump(include=set(DestinationFields.model_fields))) if form else None,
            secrets=form.secrets() if form else [],
            rules=rules_telling(name, edited.layers.rules),
            problem=output(name).problem,
        )

    def link() -> Link:
        settings = host.settings
        url, port = reach.phone_url(settings), int(settings.http.rpartition(":")[2])
        if not settings.console.url:
            return Link(url, "listening" if url else None, reach.lets_others_in(settings), port)
        return Link(url, "settings" if edited.layers.is_url_given else "console", reach.lets_others_in(settings), port)

    @router.get("/destinations")
    def list_destinations() -> Destinations:
        """Lists the destinations, and says where the links in messages lead."""
        return Destinations([entry(name) for name in names_in(host.settings)], link())

    @router.post("/destinations")
    def add_destination(form: NewDestination) -> Destination:
        """Adds a destination, which is in use at once. Nothing is sent to it until a rule tells it."""
        edited.save_destination(form.name, _plain(form).filled(None), None, host.reload)
        return entry(form.name)

    @router.post("/destinations/try", responses=fails(429))
    def try_destination(form: DestinationTrial) -> TestOutcome:
        """Sends a test message to a destination that is not saved."""
        filled = _plain(form).filled(None if form.destination is None else stored(form.destination))
        alone = host.settings.model_copy(update={"notify": {}, "webhooks": {}})
        return TestOutcome(*tester.send(AddedDestinations(forms={TRIED: filled}).over(alone), [TRIED]))

    @router.post("/destinations/{name}/test", responses=fails(429))
    def test_destination(name: str) -> TestOutcome:
        """Sends a test message, with a camera's picture."""
        check_exists(name)
        return TestOutcome(*tester.send(host.settings, [name]))

    @router.put("/destinations/{name}")
    def change_destination(name: str, form: DestinationForm) -> Destination:
        """Changes a destination of the console. What waits for it goes to its new address."""
        old = stored(name)
        if form.service != old.service:
            raise InputError("not saved: a destination keeps its service; add another one")
        edited.save_destination(name, form.filled(old), old, host.reload)
        return entry(name)

    @router.delete("/destinations/{name}")
    def remove_destination(name: str) -> Destinations:
        """Removes a destination of the console that no rule tells, and discards what waits for it."""

        def reload() -> Future[None]:
            status.is_unwanted = True
            return host.reload()

        stored(name)
        status = output(name)
        try:
            edited.remove_destination(name, reload)
        except BaseException:
            status.is_unwanted = False
            raise
        return list_destinations()

    @router.put("/link")
    def set_link(body: NewLink) -> Link:
        """Sets the address at which a phone opens the console, for the links in messages. null takes it back."""
        if edited.layers.is_url_given:
            raise InputError("not saved: the settings have console.url; change it there")
        edited.save_console_url(reach.checked_phone_url(body.url, host.settings) if body.url else None, host.reload)
        return link()

    return router


def _plain(form: DestinationForm) -> DestinationForm:
    return DestinationForm(**form.model_dump(include=set(DestinationForm.model_fields)))
