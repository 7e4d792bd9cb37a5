"""Destinations that were added in the console, and how they join those of the loaded settings."""

from collections.abc import Mapping

from sensor.config.alerts import MAX_WEBHOOKS, DestinationName
from sensor.config.destination_form import DestinationForm
from sensor.config.names import among
from sensor.config.notify import MAX_DESTINATIONS, NotifySettings
from sensor.config.reach import lets_others_in
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.validation import Section


class AddedDestinations(Section):
    forms: dict[DestinationName, DestinationForm] = {}  # noqa: RUF012
    console_url: str | None = None  # for the links in their messages

    def in_use(self, loaded: Settings) -> dict[str, DestinationForm]:
        """A destination in the settings goes before the console's of the same name."""
        return {name: form for name, form in self.forms.items() if not among([name], names_in(loaded))}

    def over(self, loaded: Settings) -> Settings:
        notify, webhooks = dict(loaded.notify), dict(loaded.webhooks)
        for name, form in self.in_use(loaded).items():
            try:
                own = form.settings()
            except InputError as error:  # Apprise may have changed since it was saved
                raise InputError(f"destinations.json: {name}: {error}; correct it there, or take it out") from None
            if isinstance(own, NotifySettings):
                notify[name] = own
            else:
                webhooks[name] = own
        url = loaded.console.url or (self.console_url if lets_others_in(loaded) else None)
        console = loaded.console.model_copy(update={"url": url})
        return loaded.model_copy(update={"notify": notify, "webhooks": webhooks, "console": console})

    def with_form(self, name: str, form: DestinationForm | None) -> "AddedDestinations":
        """None removes it."""
        forms = {other: each for other, each in (self.forms | {name: form}).items() if each}
        return self.model_copy(update={"forms": forms})


def names_in(settings: Settings) -> list[str]:
    return [*settings.notify, *settings.webhooks]


def check_room_for(name: str, form: DestinationForm, settings: Settings) -> None:
    if twin := among([name], names_in(settings)):
        raise InputError(f"not saved: there is a destination named '{twin[0]}' already; choose another name")
    others, limit = (
        (settings.webhooks, MAX_WEBHOOKS) if form.service == "webhook" else (settings.notify, MAX_DESTINATIONS)
    )
    if len(others) >= limit:
        raise InputError(f"not saved: the limit is {limit} destinations of this kind; remove one")


def rules_telling(name: str, rules: Mapping[str, RuleSettings]) -> list[str]:
    return [key for key, rule in rules.items() if among(rule.notify, [name])]
