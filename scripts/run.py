#!/usr/bin/env python3
"""Make the environment in .venv if need be, then run something in it.

python3 scripts/run.py demo     or any other `vendler` command
python3 scripts/run.py test     the tests; further arguments go to pytest
python3 scripts/run.py setup    only the environment, with the development tools
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(requirements: str) -> None:
    inputs = b"".join(
        (ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt", requirements)
    )
    stamp, wanted = VENV / f"{requirements}.installed", hashlib.sha256(inputs).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {requirements} into .venv. This takes a minute or two, once.", file=sys.stderr)
    if not stamp.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-r", requirements, "-e", "."], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed. pip's message is above.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Vendler needs Python 3.11 or later.")
    task = arguments[0] if arguments else ""
    install("requirements-dev.txt" if task in ("test", "setup") else "requirements.txt")
    if task == "setup":
        return
    if task == "test":
        os.chdir(ROOT)
        command = [
            str(PYTHON),
            "-m",
            "pytest",
            "-n",
            "auto",
            "--maxprocesses=4",
            "--dist=worksteal",
            *arguments[1:],
        ]
    else:
        command = [str(PYTHON), "-m", "vendler", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
