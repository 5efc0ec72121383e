"""pytest fixtures. Load them with `-p pikit_core.testing.fixtures`."""

from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_asyncio

from .._pi import usable_pi
from ._sandbox import Sandbox
from ._stored import releases_beside


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A test that takes `stored` runs once for each release in the directory `stored` beside it."""
    if "stored" in metafunc.fixturenames:
        releases = releases_beside(metafunc.definition.path)
        assert releases, f"{metafunc.definition.path.parent}/stored has no fixture."
        metafunc.parametrize("stored", releases, ids=lambda each: each.name)


@pytest.fixture(scope="session")
def pi_executable() -> str:
    return usable_pi()


@pytest_asyncio.fixture
async def sandbox(tmp_path: Path, pi_executable: str) -> AsyncIterator[Sandbox]:
    """A `Sandbox`, whose home is also this process's for the length of the test."""
    box = Sandbox(tmp_path, pi_executable)
    try:
        with box.environment():
            yield box
    finally:
        await box.close()
        # Shown only if the test failed.
        print(box.host_log)
