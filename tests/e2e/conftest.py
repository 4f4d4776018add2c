import os

import pytest

from harness import Sandbox


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """With NO_SKIPS set, as in CI, a test that cannot run here fails."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"NO_SKIPS is set: {report.longrepr[-1]}"


@pytest.fixture
def box():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()
