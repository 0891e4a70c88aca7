"""The `specseek` command. Each module of `specseek.commands` is one subcommand."""

import errno
import importlib
import os
import pkgutil
import sys
import warnings
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from catalog.errors import UserError
from specseek import commands


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return sorted(module.name.rstrip("_").replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_").replace("_", "-") == cmd_name:
                command: click.Command = importlib.import_module(
                    f"{commands.__name__}.{module.name}"
                ).command
                if not any(param.name == "home" for param in command.params):
                    _home_option(command)
                return command
        close = get_close_matches(cmd_name, self.list_commands(ctx), n=1)
        if close and not ctx.resilient_parsing:
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {close[0]!r}?")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(str(error)) from error


def _set_home(_context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    # Through the environment, so that crawl and web subprocesses use the same folder.
    if path is not None:
        os.environ["SPECSEEK_HOME"] = str(path.resolve())


_home_option = click.option(
    "--home",
    type=click.Path(path_type=Path),
    callback=_set_home,
    expose_value=False,
    help="The data folder. [default: $SPECSEEK_HOME or ~/.specseek]",
)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="specseek")
@_home_option
def main() -> None:
    """Crawl shops and spec sites, and search their products."""
    # Whoosh and jieba emit these when Python first compiles them.
    warnings.filterwarnings("ignore", category=SyntaxWarning)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
