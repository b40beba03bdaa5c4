import pytest

from shannon.core.database import DamagedDatabaseError, Database
from shannon.core.errors import NewerFormatError

FIRST = ["CREATE TABLE things (name TEXT)"]
SECOND = [*FIRST, "ALTER TABLE things ADD COLUMN size INTEGER DEFAULT 7"]


def test_migrations_keep_rows_and_an_older_shannon_refuses_the_result(tmp_path):
    path = tmp_path / "things.db"
    Database(path, FIRST).query("INSERT INTO things VALUES ('pear')")
    assert tuple(Database(path, SECOND).query("SELECT * FROM things")[0]) == ("pear", 7)
    with pytest.raises(NewerFormatError):
        Database(path, FIRST).query("SELECT 1")
    assert path.stat().st_mode & 0o077 == 0


def test_damage_is_reported_and_only_a_derived_file_starts_afresh(tmp_path):
    path = tmp_path / "things.db"
    path.write_bytes(b"junk" * 2000)
    with pytest.raises(DamagedDatabaseError):
        Database(path, FIRST).query("SELECT 1")
    assert path.read_bytes() == b"junk" * 2000
    assert Database(path, FIRST, derived=True).query("SELECT * FROM things") == []


def test_a_deleted_file_is_made_again(tmp_path):
    database = Database(tmp_path / "things.db", FIRST)
    database.query("INSERT INTO things VALUES ('pear')")
    database.path.unlink()
    database.query("INSERT INTO things VALUES ('plum')")
    assert [row[0] for row in Database(database.path, FIRST).query("SELECT * FROM things")] == [
        "plum"
    ]
