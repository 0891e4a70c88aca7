"""The files that are made from the code. `make generated` rewrites them."""

import tomllib
from pathlib import Path

import click
import msgspec

from catalog.settings import declared
from specseek.cli import main

ROOT = Path(__file__).parent.parent
NOTICE = "Written by `make generated`; do not edit."


def requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return "\n".join([f"# {NOTICE}", *project["dependencies"], ""])


def settings_page():
    lines = [
        f"<!-- {NOTICE} -->\n# Settings\n",
        "Settings live in `specseek.toml` in the data folder, which is `$SPECSEEK_HOME`, `--home`",
        "or `~/.specseek`. The environment wins over the file: `contact` under `[crawl]` is",
        "`SPECSEEK_CRAWL_CONTACT` there, and lists are comma-separated. A running server loads an",
        "edited file by itself, except for `[schedule]`.",
    ]
    tables = {}
    for setting in declared():
        tables.setdefault(setting.path[:-1], []).append(setting)
    for table, settings in sorted(tables.items(), key=lambda entry: bool(entry[0])):
        lines.append(f"\n## `[{'.'.join(table)}]`\n" if table else "\n## Top level\n")
        lines += ["| Setting | Default | Meaning |", "|---|---|---|"]
        for setting in settings:
            default = msgspec.json.encode(setting.default).decode()
            lines.append(f"| `{setting.path[-1]}` | `{default}` | {setting.help} |")
    return "\n".join([*lines, ""])


def commands_page():
    def sections(group, parent):
        for name in group.list_commands(parent):
            command = group.get_command(parent, name)
            context = click.Context(command, parent, name, terminal_width=92)
            # `--home` and `--help` are on every command.
            own = command.params
            command.params = [option for option in own if option.name != "home"]
            context.help_option_names = []
            text = command.get_help(context)
            command.params = own
            yield f"## {context.command_path}\n\n```text\n{text}\n```\n"
            if isinstance(command, click.Group):
                yield from sections(command, context)

    intro = (
        f"<!-- {NOTICE} -->\n# Commands\n\n"
        "Every command takes `--home` for the data folder, and `--help`. Data goes to stdout and\n"
        "progress to stderr.\n"
    )
    return "\n".join([intro, *sections(main, click.Context(main, info_name="specseek"))])


FILES = {
    "requirements.txt": requirements,
    "docs/settings.md": settings_page,
    "docs/commands.md": commands_page,
}

if __name__ == "__main__":
    for name, write in FILES.items():
        (ROOT / name).write_text(write(), encoding="utf-8")
