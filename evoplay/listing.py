"""Parts and their defaults, as `--list` and the `players` commands print them."""

from collections.abc import Callable, Mapping
from typing import Any

from evoplay.registry import Part, options_of, purpose_of


def about_part(function: Callable[..., Any]) -> str:
    """Its purpose, and on a second line its options."""
    options = [
        f"{key} (required)" if each.default is each.empty else with_default(key, each.default)
        for key, each in options_of(function).items()
    ]
    return purpose_of(function) + (f"\nOptions: {', '.join(options)}" if options else "")


def with_default(key: str, default: Any) -> str:
    """Such as `size = 3`. An empty default is left out."""
    return key if default in (None, "", (), [], {}) else f"{key} = {_shown(default)}"


def _shown(value: Any) -> str:
    if isinstance(value, Part):  # Its usual options are listed with the part itself.
        usual = options_of(value.function)
        changed = {
            key: each
            for key, each in value.options.items()
            if isinstance(each, int | float) and each != usual[key].default
        }
        return _shown({"name": value.name} | changed)
    if isinstance(value, Mapping):
        options = ", ".join(with_default(*each) for each in value.items() if each[0] != "name")
        return " ".join(filter(None, [value.get("name"), options and f"({options})"]))
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value).lower() if isinstance(value, bool) else str(value)
