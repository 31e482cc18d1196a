import os

import pytest

from evoplay import EvoplayError
from evoplay.cli import new_file
from evoplay.files import read_text, user_path, write_atomically


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "file").write_bytes(f"café{ending}b".encode(encoding))
    assert read_text(tmp_path / "file", "study") == "café\nb"


@pytest.mark.parametrize(("content", "cause"), [(b"\0\1", "not a text file"), (b"abcd", "large")])
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(EvoplayError, match=cause):
        read_text(tmp_path / "file", "study", max_bytes=3)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a",
        "f5d6",
        "9\t0\t0\t0\t0\t0\t0\t9\n" * 3 + "0\t−1\n",
        "é1é1",
        "○·●" * 9,
        "+ μ 名前 x",
        'title = "Größe – 5 €"\n' * 3,
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_short_and_foreign_texts_are_read_exactly(tmp_path, text, encoding):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file", "study") == text


@pytest.mark.skipif(os.name != "posix", reason="Windows guesses any user's home")
def test_a_home_folder_is_found_or_named_as_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert user_path("~/x.json") == tmp_path / "x.json"
    for use in (lambda path: read_text(path, "study"), lambda path: new_file(path, False)):
        with pytest.raises(EvoplayError, match=r"there is no home folder ~nouser$"):
            use("~nouser/x.json")
    (tmp_path / "~draft.json").write_text("mine")
    assert read_text("~draft.json", "player") == "mine"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_descriptor):
        raise OSError("no space left")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        write_atomically(tmp_path / "file", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
