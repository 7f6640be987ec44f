"""Finding Chromium, and having it print a page."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pdf-header-footer",
    "--virtual-time-budget=120000",  # milliseconds in which MathJax may finish
)
# Names on PATH, then the places where the installers for macOS and Windows put the program.
_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "${HOME}/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "${HOME}/Applications/Chromium.app/Contents/MacOS/Chromium",
    "${PROGRAMFILES}/Google/Chrome/Application/chrome.exe",
    "${PROGRAMFILES(X86)}/Google/Chrome/Application/chrome.exe",
    "${LOCALAPPDATA}/Google/Chrome/Application/chrome.exe",
    "${LOCALAPPDATA}/Chromium/Application/chrome.exe",
)


def find_browser() -> str:
    """Return the path of Chromium or Chrome: ``RMTLIB_BROWSER``, or one in a usual place."""
    chosen = os.environ.get("RMTLIB_BROWSER")
    names = [chosen] if chosen else map(os.path.expandvars, _BROWSERS)
    for name in names:
        if path := shutil.which(name):
            return path
    raise FileNotFoundError(
        "--pdf needs Chromium or Chrome: put it on PATH, or its path in RMTLIB_BROWSER"
    )


def print_page(browser: str, page: Path, pdf: Path) -> None:
    """Print an HTML file, in a browser profile that is thrown away."""
    pdf.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(prefix="rmtlib-", ignore_cleanup_errors=True) as profile:
        command = [browser, *_FLAGS, f"--user-data-dir={profile}", f"--print-to-pdf={pdf}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")  # Chromium does not start as root without it
        environment = os.environ | {"XDG_CONFIG_HOME": profile, "XDG_DATA_HOME": profile}
        done = subprocess.run([*command, page.as_uri()], capture_output=True, env=environment)
    if done.returncode or not pdf.exists():
        raise OSError(f"{browser} wrote no PDF: {done.stderr.decode(errors='replace')[-300:]}")
