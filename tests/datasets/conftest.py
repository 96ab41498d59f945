import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from mcd.cli.datasets import published_settings
from mcd.datasets.reader import read_dataset


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MCD_DATA_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(monkeypatch):
    """Serves `body` on loopback, at any path, and counts the requests."""
    state = SimpleNamespace(body=b"", status=200, withheld=0, requests=0, drops=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            if state.requests <= state.drops:
                return
            self.send_response(state.status)
            self.send_header("Content-Length", str(len(state.body)))
            self.end_headers()
            self.wfile.write(state.body[: len(state.body) - state.withheld])

        def log_message(self, *_):
            pass

    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{http.server_port}"
        yield state
        http.shutdown()


@pytest.fixture(scope="session")
def yacht():
    return published_settings("yacht")


@pytest.fixture
def served(yacht, server, cache, tmp_path):
    """Settings for a small table that `server` holds: two inputs, a target and a spare column."""
    server.body = b"1 2 3 4\n5 6 7 8\n9 10 11.5 12\n"
    (tmp_path / "served.txt").write_bytes(server.body)
    settings = replace(
        yacht,
        rows=3,
        inputs=2,
        target_column=2,
        url=f"{server.url}/data.txt",
        sha256=hashlib.sha256(server.body).hexdigest(),
        data_hash=None,
    )
    return replace(settings, data_hash=read_dataset(tmp_path / "served.txt", settings).hash)
