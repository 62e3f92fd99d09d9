import pytest
from registry_support import bundle_of


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """One sound model, from which `variant` makes others without training."""
    return bundle_of(tmp_path_factory.mktemp("trained"))
