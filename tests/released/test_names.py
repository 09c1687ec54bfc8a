"""A program written against release 0.1 finds every name in its old place, and can call it as before."""

import json
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

from annotation.moved import MOVED
from tests.released.listing import parameters
from tests.shared import ROOT

RELEASED = json.loads((Path(__file__).parent / "0.1/names.json").read_text())


def takes(now, then):
    """Whether each call that fitted the old parameters fits the new ones."""
    by_place = [[one.rstrip("=") for one in given if one[0] != "*"] for given in (now, then)]
    optional = {one.strip("*=") for one in now if one.endswith("=") or one.startswith(("**", "..."))}
    names, required_then = {one.strip("*=") for one in now}, {one.lstrip("*") for one in then}
    return (
        by_place[0][: len(by_place[1])] == by_place[1]
        and all(one.strip("*=") in names for one in then)
        and names - optional <= required_then
    )


def test_each_released_name_imports_and_takes_its_parameters():
    import_module("vendler.urls")
    broken = []
    for module, names in RELEASED.items():
        for name, then in names.items():
            try:
                now = parameters(reduce(getattr, name.split("."), import_module(module)))
            except (AttributeError, ImportError):
                broken.append(f"{module}:{name} is gone")
            else:
                if then is not None and not takes(now, then):
                    broken.append(f"{module}:{name} took {then}, and takes {now}")
    assert not broken, "\n".join(broken)


def test_an_old_module_is_the_new_one_and_leaves_no_file():
    for old, new in MOVED.items():
        if ":" not in old:
            assert import_module(old) is import_module(new)
            assert not (ROOT / f"{old.replace('.', '/')}.py").exists()


def test_old_paths_of_the_mathematics_need_no_django():
    code = "import sys; from qc.loop.estimator import estimate; assert 'django' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
