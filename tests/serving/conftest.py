import pytest
from serving_support import table_bundle


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    return table_bundle(tmp_path_factory.mktemp("table"))
