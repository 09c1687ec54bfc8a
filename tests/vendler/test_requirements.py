import tomllib
from importlib.metadata import requires

from packaging.requirements import Requirement

from tests.shared import ROOT


def redis_among(requirements):
    [found] = [one for one in map(Requirement, requirements) if one.name == "redis"]
    return found.specifier


def test_redis_has_the_bounds_that_kombu_supports():
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert redis_among(ours) == redis_among(requires("kombu"))
