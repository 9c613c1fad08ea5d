import configparser
import plistlib
import subprocess
import sys

import pytest

from leafgauge.review.serving.launcher import install_launcher


def test_the_menu_entry_quotes_its_program_as_the_specification_asks(home):
    (path,) = install_launcher("linux", '/opt/my "lab"/100%/$x\\y/python')
    (entry := configparser.RawConfigParser()).read(path)
    assert path == home / ".local/share/applications/leafgauge.desktop"
    assert (
        entry["Desktop Entry"]["Exec"] == r'"/opt/my \\"lab\\"/100%%/\\$x\\\\y/python" -P -m leafgauge review'
    )


@pytest.mark.skipif(sys.platform == "win32", reason="it has no sh")
def test_the_mac_application_starts_the_home_page(tmp_path):
    python, said = tmp_path / "it's a $python", tmp_path / "said"
    python.write_text(f'#!/bin/sh\necho "$@" > {said}\n')
    python.chmod(0o755)
    subprocess.run(["mkfifo", said], check=True)
    (application,) = install_launcher("darwin", str(python))
    about = plistlib.loads((application / "Contents/Info.plist").read_bytes())
    subprocess.run([application / "Contents/MacOS" / about["CFBundleExecutable"]], check=True)
    assert subprocess.check_output(["cat", said], timeout=30) == b"-P -m leafgauge review\n"
