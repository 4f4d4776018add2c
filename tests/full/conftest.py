import pytest

from cluster import ada  # noqa: F401
from harness import Sandbox


@pytest.fixture
def box():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()
