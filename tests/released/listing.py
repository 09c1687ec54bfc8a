"""What a program may import of a release, with the parameters that it may pass.

Run with a release's checkout first on the path, it prints that release's `names.json`.
"""

import inspect
import json
import re
import sys
from importlib import import_module
from pathlib import Path

PACKAGES = ["annotation", "crowd", "frontend", "learning", "mturk", "prolific", "qc", "vendler"]
PROMISED = re.compile(
    r".*\.(actions|models)(\.|$)"
    # Free of Django.
    r"|annotation\.(formats|protocols)|learning\.(estimators|induction)|qc\.stats|qc\.loop\.(bounds|estimator|plan)$"
    # Named in the docs.
    r"|annotation\.(api\.errors|bulk|errors|hooks|jobs|management\.base|overlap|pacing|statements|summaries)$"
    r"|crowd\.platforms|frontend\.middleware|qc\.(distribution|final_labels)"
    r"|qc\.loop\.(advance|audit|guidance|inspection|scope|screening|staffing)$"
)


def parameters(thing):
    """As "name", with "=" if it has a default and "*" before it if it goes by keyword only."""
    try:
        found = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    marks = {"VAR_POSITIONAL": "...", "VAR_KEYWORD": "**", "KEYWORD_ONLY": "*"}
    return [marks.get(one.kind.name, "") + one.name + "=" * (one.default is not one.empty) for one in found]


def names_in(module):
    for name, thing in vars(module).items():
        if name.startswith("_") or inspect.ismodule(thing):
            continue
        if name.isupper() and re.search(rf"^{name}\b.*=", inspect.getsource(module), re.MULTILINE):
            yield name, None
        elif callable(thing) and getattr(thing, "__module__", "") == module.__name__:
            yield name, parameters(thing)
            for member, part in vars(thing).items() if inspect.isclass(thing) else ():
                if not member.startswith("_") and (inspect.isfunction(part) or isinstance(part, property)):
                    yield f"{name}.{member}", parameters(part)


if __name__ == "__main__":
    import django

    django.setup()
    import_module("vendler.urls")  # As a site does first: some modules load only in its order.
    root = Path(import_module("annotation").__file__).parent.parent
    paths = sorted(path.relative_to(root) for package in PACKAGES for path in (root / package).rglob("*.py"))
    modules = [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]
    listed = {name: dict(names_in(import_module(name))) for name in filter(PROMISED.match, modules)}
    lines = (f"{json.dumps(name)}: {json.dumps(names)}" for name, names in listed.items())
    sys.stdout.write("{\n" + ",\n".join(lines) + "\n}\n")
