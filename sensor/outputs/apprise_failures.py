"""Reads from Apprise's log why a message failed. The log may hold secrets, so only a status or a code is quoted."""

import re

from sensor.outputs.retry_queue import Failure

ABOUT_THE_CONTENT = 400, 413, 415, 422, 552, 554  # the last two are SMTP's
MAYBE_ABOUT_THE_MESSAGE = *ABOUT_THE_CONTENT, 409, 500, 550, 551, 553

UNREACHABLE = {
    "Connection refused": "the connection was refused; check the service, and the url",
    "CERTIFICATE_VERIFY_FAILED|certificate verify failed": "its certificate is not trusted; check it, and the url",
    r"\[SSL|STARTTLS": "TLS failed; check the url's scheme and port",
    "NameResolutionError|not known|name resolution|No address": "its host name is not known; check the url, and DNS",
    "ProxyError": "the proxy failed; check HTTPS_PROXY and HTTP_PROXY",
    "ConnectTimeout|unreachable|No route": "cannot connect; check the service, and the url",
    r"\(53[0458],|AUTH extension": "the mail server refused the login; check the url's user and password",
    r"\(4[25]\d, b": "the mail server asks to try later",
    "Connection unexpectedly closed": "the mail server does not talk; if it needs TLS from the start, add mode=ssl",
    "Connection error while submitting": "cannot connect to the mail server; check it, and the url",
}
# How the answers of Slack, Telegram, Pushover, Discord and ntfy begin when they would refuse any message.
# Their status does not tell: it is 200 with Slack, and with the others often 400.
REFUSED = {
    "invalid_auth|not_authed|invalid_token|token_(revoked|expired)|account_inactive|application token is invalid|"
    "Invalid Webhook Token|[Uu]nauthorized": "the service refused the token or the login; give it again",
    "channel_not_found|Bad Request: chat not found": "the service knows no such chat or channel; correct it",
    "not_in_channel|Forbidden: bot (is not a member|was kicked)": "the bot is not in that channel; invite it",
    "Forbidden: bot (was blocked|can..?t initiate)": "the bot may not write there; open its chat, and press Start",
    "(channel_)?is_archived": "that channel is archived; choose another",
    "no_service|Unknown Webhook": "the service no longer has that webhook; make a new one",
    "user (identifier|key) is (invalid|not a valid)": "the service knows no such user key; correct it",
    "forbidden": "that login may not write there; check its rights",
    "rate_?limited|Too Many Requests|limit reached": "the service's limit of messages is reached for now",
}
# And when they may take it without its picture.
NO_PICTURE = {
    "missing_scope": "the token lacks a scope; give it chat:write and files:write",
    "invalid request: attachments not allowed": "the server takes no attachments; give it an attachment-cache-dir",
}
# The start of an answer, or of its error field. Further on it may quote the message, and so say anything.
_ERROR = r"""(?:^b['"]|"(?:error|errors|description|message)": ?\[?")"""


def diagnosis(complaints: str, answers: str = "") -> Failure:
    """Takes Apprise's warnings, and the bodies of the service's answers."""
    for signs, problem in (REFUSED | NO_PICTURE).items():
        if re.search(f"{_ERROR}(?:{signs})", answers, re.MULTILINE):
            return Failure(problem, ABOUT_THE_CONTENT[0]) if signs in NO_PICTURE else Failure(problem, is_outage=True)
    # The status comes before the other signs, since the warning may quote the service's own words.
    if match := re.search(r"error=([345]\d\d)|(?:\(|refused: )(55\d)(?:, b| )", complaints):
        status = int(match[1] or match[2])
        problem = f"the service answered {status}; check it, and the url"
        return Failure(problem, status, is_outage=status not in MAYBE_ABOUT_THE_MESSAGE)
    if code := re.search(r'"error": ?"([a-z]{2,15}(?:_[a-z]{2,15}){1,5})"|"errcode": ?(\d{1,6})\b', answers):
        return Failure(f"the service refused it with the code {code[1] or code[2]}; look that up in its manual")
    for signs, problem in UNREACHABLE.items():
        if re.search(signs, complaints):
            return Failure(problem, is_outage=True)
    if "timed out" in complaints:
        return Failure("got no answer in time; check the service")
    return Failure("the service did not take the message; check it, and the url")
