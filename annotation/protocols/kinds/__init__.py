"""The kinds of question. A new one is a subclass of `Kind` in this folder, and a widget in `js/kinds/`."""

import pkgutil
from importlib import import_module

from annotation.protocols.kinds.base import KINDS, Excerpt, Kind, Subject, Tolerance

__all__ = ["KINDS", "Excerpt", "Kind", "Subject", "Tolerance"]

for module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
