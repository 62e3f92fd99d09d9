import pytest
from serving_support import records_bundle, table_bundle


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    return table_bundle(tmp_path_factory.mktemp("table"))


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    return records_bundle(tmp_path_factory.mktemp("records"))
