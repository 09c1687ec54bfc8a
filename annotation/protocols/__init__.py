"""What a study asks, as data. Imports no Django."""

from annotation.protocols.answers import Answers, Cell, Confidence, cells, check_answers
from annotation.protocols.kinds import Subject
from annotation.protocols.loading import builtin_names, builtin_protocol, load_protocol, parse_protocol
from annotation.protocols.parts import Option, Spans
from annotation.protocols.schema import Column, Protocol, Question

__all__ = [
    "Answers",
    "Cell",
    "Column",
    "Confidence",
    "Option",
    "Protocol",
    "Question",
    "Spans",
    "Subject",
    "builtin_names",
    "builtin_protocol",
    "cells",
    "check_answers",
    "load_protocol",
    "parse_protocol",
]
