"""Other projects, each in the environment that `make test-peers` builds from tests/peers/requirements."""

import os
import pathlib

import pytest

FOLDER = os.environ.get("MBJAX_PEERS")
needed = pytest.mark.skipif(FOLDER is None, reason="run by `make test-peers`")


def python(peer):
    return pathlib.Path(FOLDER or "").absolute() / peer / "bin/python"
