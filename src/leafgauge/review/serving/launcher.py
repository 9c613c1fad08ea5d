"""An icon that opens the home page, for each system's menu or desktop."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_bytes

# With -P, no file in the folder where the launcher starts can stand in for a library.
_ARGUMENTS = ("-P", "-m", "leafgauge", "review")
_ICON = Path(__file__).parents[1] / "static" / "favicon.svg"
_COMMENT = "Measure plant disease from photos"
# Values come from the environment, so that no path is read as code. Style 7 is a minimised window.
_SHORTCUTS = """
$ErrorActionPreference = 'Stop'
[Console]::OutputEncoding = [Text.Encoding]::UTF8
foreach ($place in 'Desktop', 'Programs') {
    $path = Join-Path ([Environment]::GetFolderPath($place)) 'leafgauge.lnk'
    $link = (New-Object -ComObject WScript.Shell).CreateShortcut($path)
    $link.TargetPath = $env:LEAFGAUGE_PYTHON
    $link.Arguments = $env:LEAFGAUGE_ARGUMENTS
    $link.WindowStyle = 7
    $link.Save()
    $path
}
"""


def install_launcher(platform: str = sys.platform, python: str = sys.executable) -> list[Path]:
    """Write the launcher for this user, over an earlier one, and return where it is."""
    write = {"win32": _windows_shortcuts, "darwin": _mac_application}.get(platform, _menu_entry)
    return write(python)


def _menu_entry(python: str) -> list[Path]:
    """Write a freedesktop.org desktop entry, whose rules for quoting are not the shell's."""
    quoted = '"' + re.sub(r'(["`$\\])', r"\\\1", python).replace("%", "%%") + '"'
    fields = {
        "Type": "Application",
        "Name": "leafgauge",
        "Comment": _COMMENT,
        "Exec": " ".join([quoted, *_ARGUMENTS]),
        "Icon": str(_ICON),
        "Terminal": "false",
        "Categories": "Science;Biology;Education;",
    }
    lines = (f"{key}={value}".replace("\\", r"\\").replace("\n", r"\n") for key, value in fields.items())
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    entry = data / "applications" / "leafgauge.desktop"
    write_bytes(entry, os.fsencode("\n".join(["[Desktop Entry]", *lines, ""])))
    return [entry]


def _mac_application(python: str) -> list[Path]:
    """The script ends at once, since macOS does not start an application again while it runs."""
    application = Path.home() / "Applications" / "leafgauge.app"
    script = application / "Contents" / "MacOS" / "leafgauge"
    write_bytes(
        script, os.fsencode(f"#!/bin/sh\nnohup {shlex.join([python, *_ARGUMENTS])} >/dev/null 2>&1 &\n")
    )
    script.chmod(0o755)
    about = {
        "CFBundleExecutable": script.name,
        "CFBundleIdentifier": "leafgauge.launcher",
        "CFBundleName": "leafgauge",
        "CFBundlePackageType": "APPL",
    }
    write_bytes(application / "Contents" / "Info.plist", plistlib.dumps(about))
    return [application]


def _windows_shortcuts(python: str) -> list[Path]:
    made = subprocess.run(
        ["powershell", "-NoProfile", "-NonInteractive", "-Command", _SHORTCUTS],
        env=os.environ | {"LEAFGAUGE_PYTHON": python, "LEAFGAUGE_ARGUMENTS": " ".join(_ARGUMENTS)},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if made.returncode:
        reason = made.stderr.strip().partition("\n")[0]
        raise LeafgaugeError(f"Windows made no shortcut ({reason}). Start with 'leafgauge review' instead.")
    return [Path(line) for line in made.stdout.splitlines()]
