"""Downloads run against a local server and a synthetic archive."""

import hashlib
import io
import os
import socket
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rmtlib.datasets import DataUnavailable, available_pairs, catalogue, data_home, eeg, load_eeg

Z, S = np.random.default_rng(0).integers(-2000, 2000, size=(2, 3, 4097)).astype("<i2")
FILES = {
    f"{prefix}{i:03}.txt": "".join(f"{value}\r\n" for value in recording)
    for prefix, recordings in [("A_Z/Z", Z), ("E_S/S", S)]
    for i, recording in enumerate(recordings, 1)
}


def zipped(files):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as file:
        for name, text in files.items():
            file.writestr(name, text)
    return buffer.getvalue()


ARCHIVE = zipped(FILES)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Point the loader at an empty folder and at a local server of the synthetic archive."""
    site = SimpleNamespace(body=ARCHIVE, status=200, delay=0, requests=0, first=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests += 1
            reply = SimpleNamespace(**vars(site) | (site.first.pop(0) if site.first else {}))
            if reply.delay:
                return threading.Event().wait(reply.delay)
            self.send_response(reply.status)
            self.end_headers()
            self.wfile.write(reply.body)

    site.path = tmp_path / "my data" / "bonn-eeg.zip"
    site.path.parent.mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    monkeypatch.setenv("RMTLIB_DATA", str(site.path.parent))
    site.pauses = []
    monkeypatch.setattr(time, "sleep", site.pauses.append)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    url = f"http://127.0.0.1:{server.server_port}/eeg.zip"
    file = catalogue.File(site.path.name, url, hashlib.sha256(ARCHIVE).hexdigest())
    local = replace(catalogue.DATA_SETS["eeg"], files=[file])
    monkeypatch.setitem(catalogue.DATA_SETS, "eeg", local)
    monkeypatch.setattr(catalogue, "requested", {})
    monkeypatch.setitem(eeg.SETS, "A", ("Z", hashlib.sha256(Z.tobytes()).hexdigest()))
    monkeypatch.setitem(eeg.SETS, "E", ("S", hashlib.sha256(S.tobytes()).hexdigest()))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield site
    server.shutdown()
    server.server_close()


def test_downloads_once(site):
    site.path.parent.rmdir()
    load_eeg()
    X, y = load_eeg(normalise=None)
    assert site.requests == 1
    assert_array_equal(X[y == "A"], Z.T)
    assert_array_equal(X[y == "E"], S.T)


def test_a_missing_download_is_noted_and_tried_again(site):
    site.status = 404
    assert available_pairs(["A-E"])[0] == []
    assert catalogue.requested == {"eeg": [None]}
    assert catalogue.current_digests("eeg") == [None]
    site.status = 200
    assert catalogue.current_digests("eeg") == [hashlib.sha256(ARCHIVE).hexdigest()]
    assert site.requests == 3


def test_windows_never_span_two_recordings(site):
    X, y = load_eeg(layout="windows", window=1000, normalise=None)
    assert X.shape == (24, 1000)
    assert_array_equal(X[y == "E"][3:5], [S[0, 3000:4000], S[1, :1000]])


def test_normalises_over_the_selected_sets(site):
    X, _ = load_eeg()
    assert_allclose(X.mean(axis=0), 0, atol=1e-12)
    assert X.var(axis=0).mean() == pytest.approx(1)


def test_accepts_a_rezipped_archive_and_writes_nothing(site):
    files = {f"Bonn/{name.upper()}": text for name, text in reversed(FILES.items())}
    site.path.write_bytes(zipped({**files, "__MACOSX/Bonn/A_Z/._Z001.txt": "\0\5"}))
    assert_array_equal(load_eeg(["A"], normalise=None)[0], Z.T)
    assert site.requests == 0
    assert list(site.path.parent.iterdir()) == [site.path]


DAMAGED = {
    "error page": b"<html>Not found</html>",
    "empty": b"",
    "partial": ARCHIVE[: len(ARCHIVE) // 2],
    "overwritten bytes": ARCHIVE[:60] + bytes(40) + ARCHIVE[100:],
    "missing recording": zipped(dict(list(FILES.items())[1:])),
    "altered recording": zipped({**FILES, "E_S/S001.txt": FILES["E_S/S002.txt"]}),
    "text in a recording": zipped({**FILES, "E_S/S001.txt": "hello"}),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_damaged_archive_is_named_and_left_alone(site, kind):
    site.path.write_bytes(DAMAGED[kind])
    with pytest.raises(DataUnavailable, match="not a usable") as caught:
        load_eeg()
    assert str(site.path) in str(caught.value)
    assert site.path.read_bytes() == DAMAGED[kind]
    assert site.requests == 0


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        ({"status": 404}, "HTTP 404 Not Found", 1),
        ({"status": 503}, "HTTP 503 Service Unavailable", 3),
        ({"body": ARCHIVE[:-9]}, "wrong checksum", 3),
        ({"delay": 5}, "ReadTimeout", 3),
    ],
)
def test_a_failed_download_keeps_nothing_and_says_why(site, monkeypatch, fault, cause, requests):
    vars(site).update(fault)
    if site.delay:
        monkeypatch.setattr(catalogue, "STALL_SECONDS", 0.2)
    with pytest.raises(DataUnavailable, match=rf"^[^\n]*\({cause}\)[^\n]*RMTLIB_DATA[^\n]*$"):
        load_eeg()
    assert len(site.pauses) == requests - 1
    assert not list(site.path.parent.iterdir())


@pytest.mark.parametrize("fault", [{"status": 429}, {"body": ARCHIVE[:99]}, {"delay": 0.01}])
def test_a_passing_fault_is_tried_again(site, fault):
    site.first = [fault, fault]
    assert_array_equal(load_eeg(["A"], normalise=None)[0], Z.T)
    assert site.requests == 3


def test_with_no_connection_there_is_no_second_try(site):
    files = catalogue.DATA_SETS["eeg"].files
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        files[0] = replace(files[0], url=f"http://127.0.0.1:{deaf.getsockname()[1]}/eeg.zip")
        with pytest.raises(DataUnavailable, match="no connection"):
            load_eeg()
    assert site.pauses == []


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_the_download_follows_the_umask(site, umask, mode):
    before = os.umask(umask)
    try:
        load_eeg()
    finally:
        os.umask(before)
    assert site.path.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize(
    "arguments",
    [{"sets": ("A", "Z")}, {"layout": "rows"}, {"window": 0}, {"window": 5000}, {"normalise": 1}],
)
def test_a_bad_argument_is_named_before_any_download(site, arguments):
    with pytest.raises(ValueError, match=f"^{next(iter(arguments))}"):
        load_eeg(**arguments)
    assert site.requests == 0


real = pytest.mark.skipif(
    not (data_home() / "bonn-eeg.zip").exists(), reason="bonn-eeg.zip is not in data_home()"
)


@real
def test_all_five_real_sets_load():
    assert load_eeg(list("ABCDE"))[0].shape == (5 * 4097, 100)


@real
@pytest.mark.parametrize(
    ("layout", "gaps"), [("instants", (2.41, 115.3)), ("windows", (0.06, 204))]
)
def test_real_separation_of_sets_a_and_e(layout, gaps):
    X, y = load_eeg(layout=layout)
    a, e = X[y == "A"], X[y == "E"]
    assert np.sum((a.mean(axis=0) - e.mean(axis=0)) ** 2) == pytest.approx(gaps[0], abs=0.01)
    assert np.sum((np.cov(a.T) - np.cov(e.T)) ** 2) / 10 == pytest.approx(gaps[1], rel=0.005)
