import subprocess
import sys

import pytest

# The job's process imports this script again as it starts, and is then sent what Ctrl+C would send it.
SERVER = """
import os, signal, time
from functools import partial
from leafgauge.review.project.jobs import Jobs

if __name__ == "__main__":
    jobs = Jobs()
    jobs.start("measure", partial(dict))
    while jobs.is_running():
        time.sleep(0.02)
    print(jobs.status.state)
else:
    os.kill(os.getpid(), signal.SIGINT)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signal masks")
def test_ctrl_c_while_a_job_starts_is_left_to_the_server(tmp_path):
    (script := tmp_path / "server.py").write_text(SERVER)
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (ended.stdout, ended.stderr) == ("done\n", "")
