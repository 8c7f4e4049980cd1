import shutil

import pytest

from destination_warehouse.store.database import Database


@pytest.fixture(scope="session")
def empty_warehouse(tmp_path_factory):
    db = Database(tmp_path_factory.mktemp("empty") / "mail.duckdb")
    with db.write():
        pass
    return db.path


@pytest.fixture
def path(tmp_path, empty_warehouse):
    """An empty warehouse. Copying one is much quicker than making one."""
    return shutil.copy(empty_warehouse, tmp_path / "mail.duckdb")
