"""The map as a pydeck deck, for a notebook. It carries its basemap, and needs no server and no network."""

import html
import json
import math
import re
from typing import Any

import pydeck
from pydeck.bindings.json_tools import default_serialize

from numosim_eval.basemap import CREDIT, Bounds, lines_in, towns_in
from numosim_eval.errors import InputError
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.marks import Marks
from numosim_eval.figures.map_data import MapData, map_data
from numosim_eval.figures.style import GREY, INK, LAND, SEA

SIZE = (800, 500)  # in pixels, to fit the first view


class Deck(pydeck.Deck):
    caption = ""

    def to_json(self) -> str:
        """Without pydeck's indentation; and with no "<", since pydeck writes this into a script."""
        return json.dumps(self, default=default_serialize, separators=(",", ":")).replace("<", "\\u003c")

    def page(self) -> str:
        """pydeck's page with its own copy of deck.gl, less the links that it always adds to other hosts."""
        page = self.to_html(as_string=True, offline=True, notebook_display=False, css_background_color=SEA)
        return re.sub(r"""(?m)^\s*<(link|script) [^>]*["']https://[^>]*>(</script>)?$""", "", page)

    def _repr_html_(self) -> str:
        frame = f'<iframe width="100%" height="{SIZE[1]}" frameborder="0" srcdoc="{html.escape(self.page())}"></iframe>'
        return f"{frame}<small>{html.escape(self.caption)}</small>"


def marks_deck(view: View, marks: Marks | None = None) -> Deck:
    """A disc for each mark (by default all), coloured by outcome and larger for repeats."""
    if (data := map_data(view, marks)) is None:
        raise InputError(f"There is no map. {view.dataset.context.why_no_coordinates()}")

    def lines(layer: str) -> list[dict[str, Any]]:
        return [{"line": line.round(4).tolist()} for line in lines_in(layer, data["basemap"]["bounds"])]

    land = lines("land")
    towns = [{"name": name, "spot": spot} for name, *spot in towns_in(data["frame"], across=6)]
    look = {"get_position": "spot", "radius_units": "'pixels'", "get_radius": "radius", "get_fill_color": "colour"}
    layers = [
        pydeck.Layer("SolidPolygonLayer", land, get_polygon="line", get_fill_color=_rgb(LAND)),
        *(
            pydeck.Layer("PathLayer", lines(layer), get_path="line", get_color=_rgb(colour), width_min_pixels=width)
            for layer, colour, width in (("roads", "#E6E3DA", 1), ("highways", "#D3CDBD", 2))
        ),
        pydeck.Layer("ScatterplotLayer", _discs(data), id="marks", pickable=True, opacity=0.8, **look),
        pydeck.Layer("TextLayer", towns, get_position="spot", get_text="name", get_size=12, get_color=_rgb(GREY)),
    ]
    tooltip = {"text": "{words}", "style": {"backgroundColor": INK, "color": "white"}}
    deck = Deck(
        layers, initial_view_state=_first_view(data["frame"]), map_provider=None, map_style=None, tooltip=tooltip
    )
    deck.caption = f"Blue: caught. Orange: false positive. Purple: missed. {data['note']} {CREDIT}"
    return deck


def _discs(data: MapData) -> list[dict[str, Any]]:
    marks = data["marks"]

    def disc(i: int) -> dict[str, Any]:
        kind, count = data["kinds"][marks["kind"][i]], marks["count"][i]
        outcome = kind["one"] if count == 1 else f"{count:,} {kind['many']}"
        return {
            "spot": [marks["longitude"][i], marks["latitude"][i]],
            "colour": _rgb(kind["colour"]),
            "radius": round(3 + math.log2(count), 1),
            # Our own word comes first: deck.gl would evaluate a string that began with "@@".
            "words": f"{marks['agent'][i]}: {outcome}\n{marks['place'][i]}\nrank {marks['rank'][i]:,}",
        }

    return [disc(i) for i in reversed(range(len(marks["unit"])))]  # the best-ranked are drawn last, on top


def _first_view(bounds: Bounds) -> pydeck.ViewState:
    west, south, east, north = bounds
    stretch = 1 / math.cos(math.radians((south + north) / 2))
    degrees_a_pixel = max((east - west) / SIZE[0], (north - south) * stretch / SIZE[1], 2e-5) * 1.06
    return pydeck.ViewState((west + east) / 2, (south + north) / 2, math.log2(360 / 512 / degrees_a_pixel))


def _rgb(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))
