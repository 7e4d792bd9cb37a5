"""Reads the manual, so that tests follow the pages themselves."""

import re
import shlex
from pathlib import Path
from textwrap import dedent

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def section(page, heading):
    """The text from that heading of docs/PAGE.md to the next of the second or third level."""
    text = (CHECKOUT / "docs" / f"{page}.md").read_text()
    return re.search(rf"(?ms)^#+ {heading}\n(.*?)(?=^##|\Z)", text)[1]


def blocks(text, language):
    return [dedent(code) for code in re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", text)]


def commands(script, program="action-sensor"):
    """The arguments of each line that begins with that program."""
    lines = script.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(f"{program} ")]


def steps(heading):
    """The first shell block under a heading of docs/deployment.md."""
    return blocks(section("deployment", heading), "sh")[0]
