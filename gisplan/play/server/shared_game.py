"""A game as the server sees it: a role for each kind of visitor, and moves made one at a time."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import signature
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import ConfigDict, create_model

from gisplan.errors import InputError
from gisplan.export.frame.packing import pack
from gisplan.language.catalogue import Catalogue

Handler = Callable[..., object]
Premise = Callable[[], object]
STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class StaleMoveError(Exception):
    """What a move was chosen on has changed since."""


@dataclass(frozen=True, eq=False)
class Role:
    """What one kind of visitor may see and do, at a secret address of its own.

    A move changes the game and a question does not. Each is a function with typed parameters,
    which a request's values must fit. It raises InputError to refuse, with words for the visitor.

    A move's premise gives the part of the game that it is chosen on, such as the turn. The move is
    stale if that has changed since its sender's view. With no premise, any change makes it stale.
    """

    title: str
    page: Callable[[], str]
    view: Callable[[], object]  # anything that `pack` takes
    moves: Mapping[str, Handler] = field(default_factory=dict)
    questions: Mapping[str, Handler] = field(default_factory=dict)
    folder: Callable[[], Path | None] = lambda: None  # whose pages may be read now
    premises: Mapping[str, Premise] = field(default_factory=dict)  # by move
    token: str = field(default_factory=lambda: secrets.token_urlsafe(12))


class SharedGame:
    """One game, shared by all its visitors.

    Each move names the revision that it answers, so none is played on a game unseen.

    `tick` lets time pass before each request, and says whether that changed the game.
    """

    def __init__(
        self, words: Catalogue, *roles: Role, tick: Callable[[], bool] = lambda: False
    ) -> None:
        self.words, self.roles = words, roles
        self._tick = tick
        self._lock = Lock()
        self._revision = 0
        # Each premise as it stands, and the revision at which it came to be so.
        self._premises = {each: (each(), 0) for role in roles for each in role.premises.values()}
        self._forms = {
            handler: _form(handler)
            for role in roles
            for handler in (*role.moves.values(), *role.questions.values())
        }

    def role(self, token: str) -> Role | None:
        given = token.encode("utf-8", "replace")
        opened = (d for d in self.roles if secrets.compare_digest(d.token.encode(), given))
        return next(opened, None)

    def page(self, role: Role) -> str:
        with self._lock:
            return role.page()

    def look(self, role: Role, since: int | None = None) -> str | None:
        """The view as JSON, or None if it is still that of revision `since`."""
        with self._lock:
            self._pass_time()
            return None if since == self._revision else self._packed(role)

    def move(self, role: Role, name: str, revision: int, values: bytes) -> str:
        """Play a move, and return the view after it."""
        call = self._bound(role.moves[name], values)
        with self._lock:
            self._pass_time()
            premise = role.premises.get(name)
            oldest = self._premises[premise][1] if premise else self._revision
            if not oldest <= revision <= self._revision:
                raise StaleMoveError
            try:
                call()
            except InputError:
                raise
            except Exception:
                self._revise()  # a move that fails may have changed something
                raise
            self._revise()
            return self._packed(role)

    def ask(self, role: Role, name: str, values: bytes) -> str:
        call = self._bound(role.questions[name], values)
        with self._lock:
            return pack(call())

    def _pass_time(self) -> None:
        if self._tick():
            self._revise()

    def _revise(self) -> None:
        self._revision += 1
        for premise, (before, _) in self._premises.items():
            if (now := premise()) != before:
                self._premises[premise] = now, self._revision

    def _bound(self, handler: Handler, values: bytes) -> Callable[[], object]:
        form = self._forms[handler].model_validate_json(values or b"{}")
        return lambda: handler(**dict(form))

    def _packed(self, role: Role) -> str:
        return pack({"revision": self._revision, "view": role.view()})


def _form(handler: Handler) -> Any:
    """A model of a function's parameters."""
    fields: dict[str, Any] = {
        name: (given.annotation, ... if given.default is given.empty else given.default)
        for name, given in signature(handler).parameters.items()
    }
    return create_model("Values", __config__=STRICT, **fields)
