import pytest

from browser import Browser
from stack import Stack


@pytest.fixture
def stack():
    """A Redis of the test's own, with no role running yet."""
    made = Stack()
    yield made
    made.close()


@pytest.fixture(scope="module")
def module_stack():
    """The same, shared by a file's tests."""
    made = Stack()
    yield made
    made.close()


@pytest.fixture
def start_worker(module_stack):
    """Starts workers of one slot on the file's stack, and stops them after the test."""
    def start(settings=None, **options):
        return module_stack.worker({"queue.lease_ms": 120_000, **(settings or {})}, slots=1,
                                   **options)
    yield start
    for worker in module_stack.workers:
        worker.stop()


@pytest.fixture(scope="session")
def api():
    """An admin's view of one whole stack with every language. Leave its settings alone."""
    made = Stack()
    try:
        # A stall of the host must not cost a lease, since many tests count a result's passes.
        yield made.whole({"queue.lease_ms": 120_000}, languages="")
    finally:
        made.close()


@pytest.fixture(scope="session")
def chromium():
    made = Browser()
    yield made
    made.driver.quit()


@pytest.fixture
def browser(chromium):
    """A new tab in the one Chromium."""
    chromium.new_tab()
    try:
        yield chromium
        assert chromium.errors() == []
    finally:
        chromium.close_tab()
