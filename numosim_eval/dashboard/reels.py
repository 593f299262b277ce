"""Frames for a tab's sliders. The browser fetches them once its first numbers are on screen."""

import secrets
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response

from numosim_eval.evaluation.view import View
from numosim_eval.figures.frames import Look, packed, reel_of
from numosim_eval.figures.sliders import SLIDER_BUDGETS, prevalence_stops
from numosim_eval.memo import memo
from numosim_eval.model.detector import Detector

ROUTE = "/frames/{token}"
_OFFERED: "WeakValueDictionary[str, _Offer]" = WeakValueDictionary()


class _Offer:
    def __init__(self, view: View, shown: Sequence[Detector], look: Look) -> None:
        self.make, self.token = partial(reel_of, view, shown, look), secrets.token_urlsafe(24)
        self.is_wanted = True
        _OFFERED[self.token] = self

    @memo()
    def body(self) -> bytes:
        return packed(self.make(checkpoint=self._checkpoint))

    def _checkpoint(self) -> None:
        if not self.is_wanted:
            raise CancelledError


class Reels:
    """A tab's latest few. Each has an address that only that tab is told."""

    def __init__(self) -> None:
        self._offers: dict[tuple[Any, ...], _Offer] = {}

    def address(self, view: View, shown: Sequence[Detector], look: Look) -> str:
        settings = view.settings  # a reel holds every stop, so only values that were typed make it another
        stops = replace(settings, prevalence=None, top=None if settings.top in SLIDER_BUDGETS else settings.top)
        detectors = tuple((each.name, each.group, each.colour, each.scores) for each in (view.detector, *shown))
        key = (detectors, stops, tuple(prevalence_stops(view)), view.test_set, look)
        offer = self._offers.pop(key, None) or _Offer(view, shown, look)
        for each in (*self._offers.values(), offer):
            each.is_wanted = each is offer
        alike = [each for each in self._offers.items() if each[0][0] == detectors]  # others would hold removed scores
        self._offers = dict([*alike[-4:], (key, offer)])
        return ROUTE.format(token=offer.token)


def serve(request: Request) -> Response:
    with suppress(CancelledError):
        if offer := _OFFERED.get(request.path_params["token"]):
            return Response(offer.body(), media_type="application/gzip")
    return Response(status_code=204)  # the tab has moved on
