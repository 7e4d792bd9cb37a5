"""Tells whether strangers could read what is sent to an Apprise address."""

from sensor.config.services import Service, is_a

ALWAYS_PUBLIC = "BlueSky", "Reddit", "Aprs", "Dapnet"


def exposure(service: Service) -> str | None:
    """How they could, and how to prevent it."""
    if is_a(service, "Ntfy"):
        return _of_ntfy(service)
    if is_a(service, "Telegram"):
        if not service.targets:
            return "with no chat id, the bot writes to whoever has written to it; write tgram://TOKEN/CHAT_ID"
        if any(str(chat).startswith("@") for chat, _ in service.targets):
            return "a Telegram chat that goes by a name is public; give the number of a private one"
    if is_a(service, "Mastodon") and service.visibility not in ("direct", "private"):
        return "anyone could read these posts; add ?visibility=direct"
    if is_a(service, "Misskey") and service.visibility not in ("specified", "followers"):
        return "anyone could read these notes; add ?visibility=specified"
    if is_a(service, "Twitter") and service.mode != "dm":
        return "anyone could read these posts; add ?mode=dm"
    if is_a(service, "Nostr") and not service.targets:
        return "anyone could read these notes; add the recipient's key"
    if is_a(service, *ALWAYS_PUBLIC):
        return f"anyone could read what is sent to {service.service_name}; choose a private service"
    return None


def _of_ntfy(service: Service) -> str | None:
    remedy = "name a server and a topic, as in ntfys://HOST/TOPIC"
    if service.mode == "cloud":
        return f"this means a topic on the public ntfy.sh, where anyone could see the pictures; {remedy}"
    has_login = service.token if service.auth == "token" else service.user and service.password
    if f".{service.host.lower().rstrip('.')}".endswith(".ntfy.sh") and not has_login:
        return "anyone could see the pictures in a topic on the public ntfy.sh; reserve the topic and add your token"
    return None
