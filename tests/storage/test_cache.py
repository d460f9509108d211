import os

import pytest

from gisplan.errors import InputError
from gisplan.storage import cache
from gisplan.storage.formats import check_format


def test_the_cache_drops_the_file_that_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("GISPLAN_CACHE", str(tmp_path))
    monkeypatch.setenv("GISPLAN_CACHE_MB", "1")

    def store(name):
        with cache.storing(name) as draft:
            draft.write_bytes(bytes(400_000))

    for age, name in enumerate("ab"):
        store(name)
        os.utime(cache.find(name), (age, age))
    cache.find("a")
    store("c")
    assert [name for name in "abc" if cache.find(name)] == ["a", "c"]


def test_keys_tell_apart_parts_that_join_to_the_same_bytes():
    assert cache.content_key(b"ab", b"c") != cache.content_key(b"a", b"bc")


def test_a_newer_format_is_refused(tmp_path):
    assert check_format(tmp_path, "district", 1, 2) == 1
    with pytest.raises(InputError, match="newer gisplan"):
        check_format(tmp_path, "district", 3, 2)
