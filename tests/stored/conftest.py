import pytest

from tests.stored.snapshot import RELEASE_2, pack, unpack, upgrade


@pytest.fixture(scope="session")
def upgraded_release_2(new_project):
    project, snapshot = new_project(), new_project().folder / RELEASE_2.name
    unpack(RELEASE_2, project.folder)
    upgrade(project)
    pack(project.folder, snapshot)
    return snapshot


@pytest.fixture
def release_2(upgraded_release_2, project):
    """A copy of the folder that `release_2.py` describes, for this test alone."""
    unpack(upgraded_release_2, project.folder)
    return project
