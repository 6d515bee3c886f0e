"""What the commands share: flags with their variables, and how a wrong call ends."""

import sys
from typing import Annotated, Any, Literal, NoReturn

import msgspec
import typer

LOOPBACK = "127.0.0.1"


def setting(name: str, help: str, prefix: str = "", **options: Any) -> Any:
    """A flag, and the variable that stands in for it."""
    variable = f"SYNTHMILL_{prefix}{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=help, **options)


def check(name: str, value: Any, type: Any) -> None:
    """Flags are held to the same limits as a task's fields."""
    try:
        msgspec.convert(value, type)
    except msgspec.ValidationError as error:
        refuse(f"--{name.replace('_', '-')} or SYNTHMILL_{name.upper()}: {error}")


def notify(message: str) -> None:
    print(f"synthmill: {message}", file=sys.stderr)


def refuse(message: str) -> NoReturn:
    notify(message)
    raise typer.Exit(2)


DatabaseUrl = Annotated[
    str | None,
    setting("database-url", "postgresql://… or sqlite:///FILE.", show_default="your own file"),
]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], setting("log-level", "")]
