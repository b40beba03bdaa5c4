from contextlib import closing

import pytest

from shannon.core.project import find_project
from shannon.history.store import History


@pytest.fixture
def history(user):
    with closing(History()) as history:
        yield history


@pytest.fixture
def project(user):
    return find_project(user.project)


@pytest.fixture
def session(history, project):
    return history.create(project).id
