from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError, OutputError
from gisplan.language.catalogue import catalogue
from gisplan.play.server.guard import MAX_REQUEST_BYTES, is_own_host
from gisplan.play.server.shared_game import Role, SharedGame
from tests.play.serving import served


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    """A game of adding, with a second role that can only look."""
    folder, total = tmp_path_factory.mktemp("counter") / "results", [0]
    folder.mkdir()
    for file in (folder / "index.html", folder / "game.json", folder.parent / "beside.html"):
        file.write_text("content", encoding="utf-8")

    def add(amount: int, note: str = "") -> None:
        if amount < 0:
            raise InputError("Too little.")
        if amount == 13:
            raise OutputError("The disk is full.")
        total[0] += amount

    def view():
        return {"total": total[0]}

    role = Role("Player", lambda: "<p>page", view, {"add": add}, {"total": view}, lambda: folder)
    with (
        served(SharedGame(catalogue(), role, Role("Onlooker", lambda: "", view))) as (
            address,
            onlooker,
        ),
        httpx.Client(base_url=address, trust_env=False) as client,
    ):

        def move(**request):
            return client.post(
                f"move/add?revision={client.get('view').json()['revision']}", **request
            )

        yield SimpleNamespace(client=client, total=total, onlooker=onlooker, move=move)


def test_a_move_is_answered_with_the_view_after_it(counter):
    before = counter.total[0]
    assert counter.move(json={"amount": 2}).json()["view"] == {"total": before + 2}


def test_a_view_that_has_not_changed_is_not_sent_again(counter):
    revision = counter.client.get("view").json()["revision"]
    assert counter.client.get(f"view?since={revision}").status_code == 204


def test_a_move_sent_many_times_at_once_is_played_once(counter):
    revision, before = counter.client.get("view").json()["revision"], counter.total[0]

    def send(_):
        return counter.client.post(f"move/add?revision={revision}", json={"amount": 1}).status_code

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(send, range(8))) == [200] + [409] * 7
    assert counter.total[0] == before + 1


def test_a_refused_move_gives_its_reason_and_changes_nothing(counter):
    before = counter.client.get("view").json()
    reply = counter.move(json={"amount": -1})
    assert (reply.status_code, reply.json()) == (422, {"error": "Too little."})
    assert counter.client.get("view").json() == before


def test_a_failure_to_save_is_told_to_the_player(counter):
    assert counter.move(json={"amount": 13}).json()["error"].endswith("The disk is full.")


@pytest.mark.parametrize("path", ["/", "/view", "/wrong/", "/wrong/view", "/%C3%A9/", "/docs"])
def test_nothing_is_served_without_a_token(counter, path):
    url = counter.client.base_url.copy_with(raw_path=path.encode())
    assert counter.client.get(url, follow_redirects=True).status_code == 404


def test_a_door_offers_only_its_own_moves_and_pages(counter):
    client, role = counter.client, counter.onlooker
    assert client.post(f"{role}move/add?revision=0", json={"amount": 1}).status_code == 404
    assert client.post(f"{role}ask/total").status_code == 404
    assert client.get(f"{role}files/index.html").status_code == 404


@pytest.mark.parametrize(
    ("name", "status"),
    [("index.html", 200), ("game.json", 404), ("..%2Fbeside.html", 404), ("%00", 404), ("", 404)],
)
def test_only_the_pages_in_the_folder_are_served(counter, name, status):
    assert counter.client.get(f"files/{name}").status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "elsewhere.example"}, 400),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(counter, headers, status):
    before = counter.total[0]
    assert counter.move(json={"amount": 1}, headers=headers).status_code == status
    assert counter.client.get("", headers=headers).status_code == status
    assert counter.total[0] == before


@pytest.mark.parametrize(
    ("host", "alone", "in_a_room"),
    [
        ("127.0.0.1:80", True, True),
        ("[::1]:80", True, True),
        ("LOCALHOST", True, True),
        ("192.0.2.7:80", False, True),
        ("trainer:80", False, True),
        ("localhost.example", False, False),
        ("a@localhost", False, False),
        ("", False, False),
    ],
)
def test_other_machines_may_call_by_address_or_name_only_in_a_room(host, alone, in_a_room):
    assert (is_own_host(host, ()), is_own_host(host, {"trainer"})) == (alone, in_a_room)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_request_past_the_size_limit_is_refused(counter, chunked):
    body = b" " * (MAX_REQUEST_BYTES + 1)
    assert counter.move(content=iter([body]) if chunked else body).status_code == 413


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff",
        b'{"amount": "1"}',
        b'{"amount": NaN}',
        b'{"amount": 1, "more": 1}',
        b'{"amount": 1, "note": "\\ud800"}',
        pytest.param(b"[" * 100_000, id="nested"),
    ],
)
def test_malformed_values_get_a_400(counter, body):
    assert counter.move(content=body).status_code == 400


@given(st.binary(max_size=40), st.text(max_size=8), st.sampled_from(["GET", "POST", "PUT"]))
def test_any_nonsense_gets_a_4xx(counter, body, revision, method):
    reply = counter.client.request(method, "move/add", params={"revision": revision}, content=body)
    assert 400 <= reply.status_code < 500


def test_replies_are_not_cached_and_do_not_pass_the_token_on(counter):
    headers = counter.client.get("").headers
    assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "same-origin")
