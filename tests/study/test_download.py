"""The download, against a server of the test's own on loopback."""

import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from msgl_cvx import InputError
from msgl_cvx.study import download

FILE, CONTENT = "datasets/A name (with spaces).csv", b"1,2,1\n3,4,2\n"


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """Serve one file in place of the authors' repository, and yield the list of requests."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    (tmp_path / "served/datasets").mkdir(parents=True)
    (tmp_path / "served" / FILE).write_bytes(CONTENT)
    (tmp_path / "sums").write_text(f'"{FILE}" {hashlib.sha256(CONTENT).hexdigest()}')
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as server:
        monkeypatch.setattr(download, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(download, "CHECKSUMS", tmp_path / "sums")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MSGL_CVX_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("MSGL_CVX_DATA", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield requests
        server.shutdown()


def test_a_file_is_downloaded_once(served):
    assert download.locate(FILE).read_bytes() == download.locate(FILE).read_bytes() == CONTENT
    assert len(served) == 1


def test_a_damaged_copy_is_downloaded_again():
    download.locate(FILE).write_bytes(CONTENT[:5])
    assert download.locate(FILE).read_bytes() == CONTENT


def test_a_wrong_checksum_is_refused_and_nothing_is_kept(tmp_path):
    (tmp_path / "served" / FILE).write_bytes(b"<html>Please sign in</html>")
    with pytest.raises(InputError, match="SHA256"):
        download.locate(FILE)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_missing_file_is_reported(tmp_path):
    (tmp_path / "served" / FILE).unlink()
    with pytest.raises(InputError, match="404"):
        download.locate(FILE)


@pytest.mark.parametrize("hangs", [False, True])
def test_without_a_network_the_command_says_what_to_do(cli, monkeypatch, tmp_path, hangs):
    (tmp_path / "sums").write_text(f"datasets/australian.csv {'0' * 64}")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if hangs:
            silent.listen()
        monkeypatch.setattr(download, "ADDRESS", f"http://127.0.0.1:{silent.getsockname()[1]}/")
        monkeypatch.setattr(download, "TIMEOUT", 0.1)
        result = cli("reproduce", 3)
    assert result.exit_code == 2
    assert all(
        word in result.stderr for word in ("127.0.0.1", "--data", "MSGL_CVX_DATA", "--quick")
    )


def test_a_given_folder_is_used_and_never_filled_from_the_network(served, tmp_path, monkeypatch):
    assert download.locate(FILE, tmp_path / "served") == tmp_path / "served" / FILE
    monkeypatch.setenv("MSGL_CVX_DATA", str(tmp_path / "served"))
    assert download.locate(FILE) == tmp_path / "served" / FILE
    with pytest.raises(InputError, match="does not exist"):
        download.locate(FILE, tmp_path)
    assert not served
