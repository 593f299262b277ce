"""Browser parts that Streamlit lacks: live sliders, charts that update in place, clickable HTML, tab storage."""

import functools
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import streamlit as st

from numosim_eval.basemap import ASSETS
from numosim_eval.figures.markup import html, script
from numosim_eval.figures.style import Figure


@functools.cache
def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


@functools.cache
def styles() -> str:
    shared = ["parts.css", "dashboard.css"]  # first, so that a page's own rules win
    own = sorted(path.name for path in (ASSETS / "styles").glob("*.css") if path.name not in shared)
    return "".join(asset(f"styles/{name}") for name in shared + own)


def mount(name: str, key: str, data: Any, on_message: Callable[[Any], object] | None = None) -> Any:
    """Runs assets/components/NAME.js. Gives the last value that it sent with `setStateValue("message", …)`."""

    def deliver() -> None:
        if on_message and (message := st.session_state[key]["message"]):
            on_message(message["value"])

    component = st.components.v2.component(name, js=script(name), isolate_styles=False)
    return component(key=key, data=data, on_message_change=deliver).message


def chart(figure: Figure, key: str, *, on_click: Callable[[str], object] | None = None, download: bool = False) -> None:
    """`on_click` gets the clicked point's customdata."""
    mount("chart", key, {"figure": figure, "clickable": bool(on_click), "download": key if download else ""}, on_click)


def panel(markup: str, key: str, on_click: Callable[[str], object] | None = None, *, height: int | None = None) -> None:
    """`on_click` gets the clicked element's data-action. A panel also redraws more cheaply than `show`."""
    mount("panel", key, {"html": str(markup), "height": height}, on_click)


def show(part: str, *arguments: Any) -> None:
    """One macro of figures/parts. Streamlit's own text elements would read users' names as Markdown."""
    st.html(str(html(part, *arguments)))


def bound(
    widget: Callable[..., Any], label: str, key: str, value: Any, save: Callable[[Any], object], **options: Any
) -> Any:
    """A widget that shows a value kept in the workspace, so that it survives page changes and reloads."""
    # A list whose script arrives after a second run would start at its first option, and report that as a choice.
    if widget == st.selectbox or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return widget(label, key=key, on_change=lambda: save(st.session_state[key]), **options)


def choose(
    label: str, key: str, names: Mapping[Any, str], value: Any, save: Callable[[Any], object], **options: Any
) -> None:
    """A list of things by name. The browser knows an option by its text, so those that repeat are numbered."""
    texts: dict[str, Any] = {}
    for thing, name in names.items():
        texts[next(text for n in count(1) if (text := name if n == 1 else f"{name} ({n})") not in texts)] = thing
    chosen = next((text for text, thing in texts.items() if thing == value), None)
    bound(st.selectbox, label, key, chosen, lambda text: text in texts and save(texts[text]), options=texts, **options)
