import logging
import signal
from types import SimpleNamespace

import pytest

from mcd import Mixture
from mcd.cli.main import main

# A shell starts a background job deaf to Ctrl-C, and the tests that send one would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def mcd(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    yield run
    logging.getLogger("mcd").handlers.clear()


@pytest.fixture
def line():
    """A pool's member that is sure of y = 2 x0, with a noise of 1."""
    return SimpleNamespace(
        predict=lambda x: Mixture(2 * x[:, 0], 1.0), predict_weight_averaged=lambda x: 2 * x[:, 0]
    )
