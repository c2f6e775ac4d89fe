"""The pieces that every step is built from."""

from collections.abc import Mapping
from typing import Any

from htmltools import Tag, TagChild, tags


def button(content: TagChild, action: str, argument: Any = None, **attributes: Any) -> Tag:
    """Sends the form to `Visit.act`."""
    return tags.button(content, type="button", data_do=action, value=argument, **attributes)


def menu(options: Mapping[str, str], chosen: str, attributes: dict[str, Any]) -> Tag:
    listed = (tags.option(text, value=v, selected=v == chosen) for v, text in options.items())
    return tags.select(attributes, *listed)


def group(key: str) -> dict[str, Any]:
    """The attributes of an element whose fields are read together, as the value of ``key``."""
    return {"data-key": key, "data-kind": "group"}


def card(title: str | None, *content: TagChild, **attributes: Any) -> Tag:
    return tags.section(tags.h2(title) if title else None, *content, **attributes)
