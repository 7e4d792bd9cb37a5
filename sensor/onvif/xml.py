"""Writes SOAP's envelope and reads the answers. Cameras differ in namespaces, so only local names count."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def envelope(header: str, body: str) -> bytes:
    return (
        '<?xml version="1.0" encoding="UTF-8"?><s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope">'
        f"<s:Header>{header}</s:Header><s:Body>{body}</s:Body></s:Envelope>"
    ).encode()


def parsed(content: bytes) -> Element:
    """Parses an answer, or returns an empty element if it is not SOAP. SOAP has no DOCTYPE, and so no entities."""
    try:
        return Element("") if b"<!DOCTYPE" in content else ElementTree.fromstring(content.strip())
    except (ElementTree.ParseError, ValueError, LookupError):  # the last two for encodings that it does not know
        return Element("")


def every(parent: Element, path: str) -> list[Element]:
    """`path` is names with / between them, and begins at any depth."""
    return parent.findall(".//" + "/".join(f"{{*}}{name}" for name in path.split("/")))


def text(parent: Element, path: str) -> str:
    return next(((found.text or "").strip() for found in every(parent, path)), "")
