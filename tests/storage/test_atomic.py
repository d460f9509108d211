import errno
import sqlite3
from contextlib import closing, contextmanager, suppress

import pytest

from gisplan.errors import OutputError
from gisplan.storage.atomic import atomic_file, atomic_package, copy_package, result_folder


def write_result(path, **files):
    with result_folder(path) as folder:
        for name, text in files.items():
            (folder / name).write_text(text)


def visible(folder):
    return {p.name: p.read_text() for p in folder.iterdir() if not p.name.startswith(".")}


def test_a_result_replaces_an_earlier_one_whole(tmp_path):
    write_result(tmp_path / "out", a="1", b="2")
    write_result(tmp_path / "out", a="3")
    assert visible(tmp_path / "out") == {"a": "3"}
    assert [p.name for p in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("name", ["notes.txt", "a"])
def test_a_file_that_the_user_added_or_edited_is_never_destroyed(tmp_path, name):
    write_result(tmp_path / "out", a="1")
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(OutputError, match=f"holds {name}, which gisplan did not write"):
        write_result(tmp_path / "out", a="2")
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_a_link_that_the_user_added_is_never_destroyed(tmp_path):
    write_result(tmp_path / "out", a="1")
    (tmp_path / "photos").mkdir()
    try:
        (tmp_path / "out" / "photos").symlink_to(tmp_path / "photos")
    except OSError:
        pytest.skip("this account may not make links")
    with pytest.raises(OutputError, match="holds photos"):
        write_result(tmp_path / "out", a="2")


def test_an_edit_that_keeps_the_size_is_noticed_too(tmp_path):
    write_result(tmp_path / "out", a="1")
    (tmp_path / "out" / "a").write_text("7")
    with pytest.raises(OutputError, match="changed since"):
        write_result(tmp_path / "out", a="2")


def test_a_full_disk_leaves_the_earlier_result_and_no_draft(tmp_path):
    def fill_the_disk():
        with result_folder(tmp_path / "out") as folder:
            (folder / "a").write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    write_result(tmp_path / "out", a="1")
    with pytest.raises(OutputError, match="the disk is full"):
        fill_the_disk()
    assert visible(tmp_path / "out") == {"a": "1"}
    assert [p.name for p in tmp_path.iterdir()] == ["out"]


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("then", [None, TypeError])
def test_a_library_that_hides_a_full_disk_replaces_nothing(tmp_path, then):
    def write():
        with room_for(50_000), atomic_file(tmp_path / "map.tif") as draft:
            with suppress(OSError):
                draft.write_bytes(bytes(90_000))
            if then:
                raise then

    (tmp_path / "map.tif").write_text("old")
    with pytest.raises(OutputError, match=r"map\.tif: the disk is full"):
        write()
    assert visible(tmp_path) == {"map.tif": "old"}


def test_edits_still_in_the_write_ahead_log_are_neither_replaced_nor_left_behind(tmp_path):
    with (
        result_folder(tmp_path / "out") as draft,
        closing(sqlite3.connect(draft / "r.gpkg")) as new,
    ):
        new.execute("CREATE TABLE notes (text)")
    with closing(sqlite3.connect(tmp_path / "out" / "r.gpkg")) as gis:
        gis.executescript("PRAGMA journal_mode = WAL; INSERT INTO notes VALUES ('mine')")
        with pytest.raises(OutputError, match=r"r\.gpkg has edits"):
            write_result(tmp_path / "out", a="2")
        copy_package(tmp_path / "out" / "r.gpkg", tmp_path / "copy.gpkg")
    with closing(sqlite3.connect(tmp_path / "copy.gpkg")) as copy:
        assert copy.execute("SELECT * FROM notes").fetchall() == [("mine",)]


def test_an_interrupted_file_keeps_its_old_content(tmp_path):
    def interrupt():
        with atomic_file(tmp_path / "save.json") as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    (tmp_path / "save.json").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupt()
    assert [p.read_text() for p in tmp_path.iterdir()] == ["old"]


def test_a_folder_under_a_file_is_refused_in_words(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(OutputError, match="Cannot write"):
        write_result(tmp_path / "file" / "out", a="1")


def rewrite(path, value, meanwhile=lambda: None):
    with atomic_package(path) as draft, closing(sqlite3.connect(draft)) as new:
        new.executescript(f"CREATE TABLE t (v); INSERT INTO t VALUES ({value})")
        meanwhile()


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_gis_that_holds_a_package_open_sees_it_rewritten_and_loses_no_edit(tmp_path, journal):
    rewrite(path := tmp_path / "town.gpkg", 1)
    with closing(sqlite3.connect(path)) as gis:
        gis.executescript(f"PRAGMA journal_mode = {journal}; UPDATE t SET v = 2")
        rewrite(path, 3)
        assert gis.execute("SELECT v FROM t").fetchall() == [(3,)]
        with pytest.raises(OutputError, match="changed meanwhile"):
            rewrite(path, 4, lambda: gis.executescript("UPDATE t SET v = 5"))
        assert gis.execute("SELECT v FROM t").fetchall() == [(5,)]
