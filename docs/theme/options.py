"""Adds a page with every option of every command, from the same declarations as `--help`."""

import html

import click
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from rcc.cli import cli


def on_files(files: Files, config: MkDocsConfig) -> Files:
    lines = ["---\nsearch: {boost: 3}\n---", "# Options", "`rcc COMMAND --help` prints the same."]
    for name, command in sorted(cli.commands.items()):
        context = click.Context(command, show_default=True)
        records = filter(None, (each.get_help_record(context) for each in command.params))
        entries = (f"<dt><code>{html.escape(words)}</code></dt><dd>{html.escape(text)}</dd>" for words, text in records)
        lines += [f"## rcc {name}", command.get_short_help_str(200), f"<dl>{''.join(entries)}</dl>"]
    files.append(File.generated(config, "options.md", content="\n\n".join(lines)))
    return files
