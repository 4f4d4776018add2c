import pytest

from harness import Sandbox


@pytest.fixture
def box():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()
