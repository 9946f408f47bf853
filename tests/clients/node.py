"""Runs the Node.js programs that package.json names. `python -m tests.clients.node` installs them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.needs import missing

HERE = Path(__file__).parent
PINNED = json.loads((HERE / "package.json").read_text())["devDependencies"]


def node(script, *args, env=None):
    """The program's output. Without Node.js or the packages the test is skipped, and under CI it fails."""
    require()
    # The Inspector looks for its own package.json in the folder above the current one.
    options = {"cwd": script.parent, "env": os.environ | (env or {}), "input": "", "encoding": "utf-8"}
    done = subprocess.run(["node", script, *args], capture_output=True, timeout=90, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def script_of(package):
    require()
    programs = _description(package)["bin"]
    (script,) = [programs] if isinstance(programs, str) else programs.values()
    return HERE / "node_modules" / package / script


def require():
    if not (shutil.which("node") and _installed()):
        missing("needs Node.js 20 or newer, and then `python -m tests.clients.node`")


def _description(package):
    path = HERE / "node_modules" / package / "package.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def _installed():
    return all(_description(package).get("version") == version for package, version in PINNED.items())


if __name__ == "__main__" and not _installed():
    npm = shutil.which("npm")
    if not npm or subprocess.run([npm, "install"], cwd=HERE).returncode:
        print("npm is missing or failed, so the tests with Node.js clients will be left out.", file=sys.stderr)
