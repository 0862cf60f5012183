"""A plugin for tests of `sonde trend`. One that takes `db` runs on SQLite and on PostgreSQL."""

import pytest
from support.trends import Postgres


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def file_db(tmp_path):
    return str(tmp_path / "perf.db")


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, file_db):
    if request.param == "sqlite":
        return file_db
    return request.getfixturevalue("postgres").new_database()
