from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from runtree.packaging.build import write_price_table, write_token_table

pytest.register_assert_rewrite("tests.laws")
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


def pytest_configure(config):
    """The build writes the tables of prices and of token shapes, and tests should not need a build."""
    config.addinivalue_line("filterwarnings", "error::runtree.store.faults.OwnBug")
    write_token_table(Path(__file__).parents[1])
    write_price_table(Path(__file__).parents[1])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # The companion's tests start servers and programs, and the laws import each file many times.
        is_heavy = item.path.parent.name == "companion" or item.path.stem in ("test_laws", "test_pools")
        if is_heavy or "samples" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def samples():
    """Real files that other people published. They lie beside the project and are no part of it."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("there is no shared/samples folder beside the project")
    return folder
