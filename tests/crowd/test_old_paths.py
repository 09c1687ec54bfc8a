import subprocess
import sys

import pytest

from tests.shared import ROOT


@pytest.mark.parametrize("package", ["crowd", "mturk", "prolific"])
def test_a_stand_in_imports_from_its_old_path_as_a_scripts_first_line(package):
    subprocess.run([sys.executable, "-c", f"import {package}.stand_in"], cwd=ROOT, check=True)
