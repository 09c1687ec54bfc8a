"""Real corpora, which lie beside the checkout and are never committed."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
ABSENT = "real data is absent"


def shared(name):
    path = DATA / name
    if not path.exists():
        pytest.skip(f"{ABSENT}: {name}")
    return path
