from contextlib import ExitStack

import pytest

from tests.support.terminal import Session


@pytest.fixture
def start(user):
    """Starts the real program on the stub, in a terminal, and waits until it is ready."""
    with ExitStack() as sessions:

        def start(*arguments, delay=0.0, config="", ready="ctx ", **options):
            user.configure(f"agent.stub_delay = {delay}\ntui.approval_delay_ms = 0\n{config}")
            return sessions.enter_context(Session(user, *arguments, **options)).wait_for(ready)

        yield start
