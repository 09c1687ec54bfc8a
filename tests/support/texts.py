"""For tests of running text."""

import pytest

from annotation.formats.text.installed import how_to_install, installed_parsers
from annotation.protocols import parse_protocol

PARSER = "en_core_web_sm"
needs_parser = pytest.mark.skipif(PARSER not in installed_parsers(), reason=f"run `{how_to_install(PARSER)}`")

SENTENCES = parse_protocol(
    b"""
name = "news"
title = "Is it news?"
items = "sentences"
show = ["Headline"]

[[questions]]
name = "is_news"
kind = "binary"
prompt = "Is this news?"
""",
    "news.toml",
)
