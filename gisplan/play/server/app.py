"""A game's addresses. All of them start with a role's token; `link.js` is their client."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response

from gisplan.errors import GisplanError, InputError
from gisplan.language.catalogue import Catalogue
from gisplan.play.server.guard import Guard
from gisplan.play.server.shared_game import Role, SharedGame, StaleMoveError

JSON = "application/json"
REFUSALS: Mapping[type[Exception], tuple[int, str | None]] = {
    ValidationError: (400, "errors.server.malformed"),
    RequestValidationError: (400, "errors.server.malformed"),
    ClientDisconnect: (400, "errors.server.malformed"),
    StaleMoveError: (409, "server.stale"),
    InputError: (422, None),
    GisplanError: (507, "errors.save.unwritten"),
}


def make_app(shared: SharedGame, names: Collection[str] = ()) -> FastAPI:
    """The game's web app. `names` are those by which other machines may call this one."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, names=names, words=shared.words)
    refuse = partial(_refuse, shared.words)
    app.add_exception_handler(HTTPException, refuse)
    for kind in REFUSALS:
        app.add_exception_handler(kind, refuse)

    async def find_role(token: str) -> Role:
        if role := shared.role(token):
            return role
        raise HTTPException(404)

    behind = Depends(find_role)

    @app.get("/{token}/")
    def page(role: Annotated[Role, behind]) -> Response:
        return HTMLResponse(shared.page(role).encode("utf-8", "replace"))

    @app.get("/{token}/view")
    def view(role: Annotated[Role, behind], since: int | None = None) -> Response:
        packed = shared.look(role, since)
        return Response(packed, media_type=JSON) if packed else Response(status_code=204)

    @app.post("/{token}/move/{name}")
    def move(role: Annotated[Role, behind], name: str, revision: int, values: Values) -> Response:
        _require(name in role.moves)
        return Response(shared.move(role, name, revision, values), media_type=JSON)

    @app.post("/{token}/ask/{name}")
    def ask(role: Annotated[Role, behind], name: str, values: Values) -> Response:
        _require(name in role.questions)
        return Response(shared.ask(role, name, values), media_type=JSON)

    @app.get("/{token}/files/{name:path}")
    def file(role: Annotated[Role, behind], name: str) -> Response:
        pages = _pages(role.folder())
        _require(name in pages)
        return FileResponse(pages[name])

    return app


async def _body(request: Request) -> bytes:
    return await request.body()


Values = Annotated[bytes, Depends(_body)]


def _require(found: bool) -> None:
    if not found:
        raise HTTPException(404)


def _pages(folder: Path | None) -> dict[str, Path]:
    """The only files that a request can reach: the folder's pages, and never a save."""
    if folder is None:
        return {}
    files = (path for path in folder.rglob("*.html") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path for path in files}


def _refuse(words: Catalogue, _: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        reason = words("errors.server.not_here") if error.status_code == 404 else error.detail
        return JSONResponse({"error": reason}, error.status_code)
    status, key = next(reply for kind, reply in REFUSALS.items() if isinstance(error, kind))
    cause = words.explain(error) if isinstance(error, GisplanError) else ""
    return JSONResponse({"error": words(key, cause=cause) if key else cause}, status)
