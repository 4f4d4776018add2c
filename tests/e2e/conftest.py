import os
import re

import pytest

from cluster import ada  # noqa: F401
from harness import TYPEWATCH, Sandbox
from terminal import terminal  # noqa: F401


def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized(why): not for a build with a sanitizer")


def pytest_collection_modifyitems(items):
    if re.search(rb"__[at]san_init", TYPEWATCH.read_bytes()):
        items[:] = [item for item in items if not item.get_closest_marker("unsanitized")]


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
