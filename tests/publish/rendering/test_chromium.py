from contextlib import suppress

import pytest

from rmtlib.publish.rendering.chromium import find_browser


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("PROGRAMFILES", "Google/Chrome/Application/chrome.exe"),
        ("PROGRAMFILES(X86)", "Google/Chrome/Application/chrome.exe"),
        ("LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
    ],
)
def test_chrome_is_found_where_its_installers_put_it(tmp_path, monkeypatch, variable, place):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("RMTLIB_BROWSER", raising=False)
    with suppress(FileNotFoundError):
        pytest.skip(f"{find_browser()} would be found first")
    program = tmp_path / place
    program.parent.mkdir(parents=True)
    program.touch(mode=0o755)
    monkeypatch.setenv(variable, str(tmp_path))
    assert program.samefile(find_browser())
