"""The manual's links lead somewhere, and its commands and options exist."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from django.core.management import get_commands, load_command_class
from markdown_it import MarkdownIt

from tests.shared import ROOT
from vendler.cli import USAGE

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = (ROOT / "docs/commands.md").read_text()
FLAG = r"(?<![\w-])--?[a-z][a-z-]*"


def blocks(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def addresses(page):
    inline = (token for block in blocks(page) for token in block.children or ())
    return [address for token in inline if (address := token.attrGet("href") or token.attrGet("src"))]


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = blocks(page)
    headings = (tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def target(page, address):
    path = unquote(urlsplit(address).path)
    return (page.parent / path).resolve() if path else page


def resolves(page, address):
    file, anchor = target(page, address), urlsplit(address).fragment
    return file.exists() and (not anchor or anchor in anchors(file))


def options(command):
    parser = load_command_class(get_commands()[command], command).create_parser("vendler", command)
    return parser._option_string_actions


def unknown_flags(command, text):
    return set(re.findall(FLAG, text)) - set(options(command))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert [a for a in addresses(page) if not urlsplit(a).scheme and not resolves(page, a)] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) - {target(readme, address) for address in addresses(readme)} == set()


def test_the_table_of_commands_has_those_of_the_help_text_with_their_own_flags():
    cells = re.findall(r"^\| (`[a-z].*?) \| ", COMMANDS, re.MULTILINE)
    usages = {usage.split()[0]: usage for cell in cells for usage in re.findall("`(.+?)`", cell)}
    assert set(usages) == set(re.findall(r"^  (\w+)", USAGE, re.MULTILINE))
    assert [usage for command, usage in usages.items() if unknown_flags(command, usage)] == []


def test_the_options_of_import_exist_and_each_choice_is_named():
    section = COMMANDS.partition("## Options of `import`")[2].partition("\n## ")[0]
    assert not unknown_flags("import", section)
    for flag in ("--format", "--labels", "--plan"):
        [row] = [line for line in section.splitlines() if line.startswith(f"| `{flag} ")]
        assert set(options("import")[flag].choices) <= set(re.findall(r"[\w-]+", row))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_in_examples_exist_with_their_flags(page):
    text = page.read_text().replace("\\\n", " ")
    for command, rest in re.findall(r"(?:^|`| web )vendler ([a-z_]+)([^`#\n]*)", text, re.MULTILINE):
        assert command in get_commands()
        assert not unknown_flags(command, rest), f"vendler {command}{rest}"
