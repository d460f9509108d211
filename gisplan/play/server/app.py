"""A game's addresses. All of them start with a role's token; `link.js` is their client."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response

from gisplan.errors import GisplanError, InputError
from gisplan.play.server.guard import Guard
from gisplan.play.server.shared_game import Role, SharedGame, StaleMoveError

JSON = "application/json"
NOT_HERE = "There is nothing here. Open the whole address that gisplan printed."
MALFORMED = "This request is malformed."
REFUSALS: Mapping[type[Exception], tuple[int, str | None]] = {
    ValidationError: (400, MALFORMED),
    RequestValidationError: (400, MALFORMED),
    ClientDisconnect: (400, MALFORMED),
    StaleMoveError: (409, "The game has moved on."),
    InputError: (422, None),
    GisplanError: (507, None),
}


def make_app(shared: SharedGame, names: Collection[str] = ()) -> FastAPI:
    """`names` are those by which other machines may call this one."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, names=names)
    app.add_exception_handler(HTTPException, _refuse)
    for kind in REFUSALS:
        app.add_exception_handler(kind, _refuse)

    async def find_role(token: str) -> Role:
        if role := shared.role(token):
            return role
        raise HTTPException(404, NOT_HERE)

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
        raise HTTPException(404, NOT_HERE)


def _pages(folder: Path | None) -> dict[str, Path]:
    """A request only chooses from this list, so it can reach no save and no other folder."""
    if folder is None:
        return {}
    files = (path for path in folder.rglob("*.html") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path for path in files}


def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        reason = NOT_HERE if error.status_code == 404 else error.detail
        return JSONResponse({"error": reason}, error.status_code)
    status, wording = next(reply for kind, reply in REFUSALS.items() if isinstance(error, kind))
    return JSONResponse({"error": wording or str(error)}, status)
