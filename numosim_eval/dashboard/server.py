"""What the server does beside running pages: serve scripts and the basemap, start loading, and release closed tabs."""

import asyncio
import gc
import logging
import signal
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import plotly
import streamlit as st
from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from streamlit import runtime

from numosim_eval.basemap import ASSETS
from numosim_eval.dashboard import reels, tabs
from numosim_eval.dashboard.background import release_memory
from numosim_eval.dashboard.launch import Launch
from numosim_eval.dashboard.start import finish, started
from numosim_eval.errors import InputError
from numosim_eval.project.project import quietly

SWEEP_SECONDS = 15
PLOTLY = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"
ROUTES = [
    Route("/plotly.min.js", lambda request: FileResponse(PLOTLY)),
    Route(reels.ROUTE, reels.serve),
    Mount("/assets", StaticFiles(directory=ASSETS)),
]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    gc.collect()
    gc.freeze()  # later collections skip everything imported so far
    threading.Thread(target=_load_ahead, daemon=True).start()
    if not st.get_option("server.headless"):
        url = f"http://{st.get_option('browser.serverAddress')}:{st.get_option('server.port')}"
        threading.Timer(0.3, webbrowser.open, [url]).start()
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        with suppress(ValueError):  # a closed terminal ends the server in good order, so temporary copies are removed
            signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    sweeper = asyncio.create_task(_sweep())
    yield
    sweeper.cancel()
    finish()
    for tab in tabs.TABS.values():
        tab.workspace.close()


def _load_ahead() -> None:
    with suppress(InputError, RuntimeError):  # the first visitor is told; or the server is stopping
        started(Launch.current.is_private(st.get_option("server.address")), quietly)


async def _sweep() -> None:
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        try:
            server = runtime.get_instance()
            if ended := tabs.expire(server.is_active_session):
                for session in ended:
                    server.close_session(session)
                await asyncio.sleep(1)
                release_memory()
        except Exception:
            logging.getLogger(__name__).exception("Closed tabs could not be released")
