"""The page's files."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

PAGE = Path(__file__).with_name("page")

_OWN_HOST_ONLY = {"Content-Security-Policy": "default-src 'self'; img-src data:"}


def add_page(app: Starlette) -> None:
    def page(_: Request) -> Response:
        return Response((PAGE / "index.html").read_bytes(), 200, _OWN_HOST_ONLY, "text/html")

    app.add_route("/", page, include_in_schema=False)
    app.mount("/page", StaticFiles(directory=PAGE))
