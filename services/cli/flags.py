"""What the commands share: flags with environment variables, and the exit for a wrong call."""

import atexit
import gc
import re
import sys
from typing import Annotated, Any, Literal, NoReturn

import msgspec
import typer
from typer.core import TyperGroup, TyperOption

LOOPBACK = "127.0.0.1"


class StrictGroup(TyperGroup):
    """Refuses a repeated flag that takes one value, of which Typer would keep the last."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = found = super().resolve_command(ctx, args)
        while command is not None:
            # This parse is lenient, so that other mistakes get their usual messages later.
            context = command.context_class(command, ctx, name, resilient_parsing=True)
            _, rest, given = command.make_parser(context).parse_args(list(rest))
            for flag in (each for each in given if isinstance(each, TyperOption)):
                if given.count(flag) > 1 and not (flag.multiple or flag.is_flag):
                    refuse(
                        f"{flag.opts[0]} is given {given.count(flag)} times, but takes one value"
                    )
            if not isinstance(command, TyperGroup) or not rest:
                break
            command, rest = command.get_command(context, rest[0]), rest[1:]
        return found


def setting(name: str, help: str, prefix: str = "", **options: Any) -> Any:
    """Declares a flag that can also be given as the environment variable SYNTHMILL_NAME."""
    variable = f"SYNTHMILL_{prefix}{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=help, **options)


def check(name: str, value: Any, type: Any) -> None:
    """Refuses a flag's value if it is outside the limits of the task field's type."""
    try:
        msgspec.convert(value, type)
    except msgspec.ValidationError as error:
        refuse(f"--{name.replace('_', '-')} or SYNTHMILL_{name.upper()}: {error}")


def check_line(flag: str, text: str) -> None:
    """Refuses a name or a search that no server takes. Surrogates stand for bytes not in UTF-8."""
    if not re.fullmatch(r"[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{0,200}", text):
        refuse(f"{flag} takes up to 200 characters of UTF-8, and no control characters")


def exit_quickly() -> None:
    """Spares Python its last search for cycles. A database needs that search to be closed."""
    atexit.register(gc.freeze)


def notify(message: str) -> None:
    print(f"synthmill: {message}", file=sys.stderr)


def refuse(message: str) -> NoReturn:
    notify(message)
    raise typer.Exit(2)


DatabaseUrl = Annotated[
    str | None,
    setting("database-url", "postgresql://… or sqlite:///FILE.", show_default="a SQLite file"),
]
LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"],
    setting("log-level", "The lowest level to log."),
]
MaxWork = Annotated[
    int | None,
    setting(
        "max-work",
        "A budget in counted work, under which results repeat. A million take about a second.",
    ),
]
Disable = Annotated[
    list[str] | None,
    setting("disable", "Switch off a rule of the search. May be repeated.", metavar="RULE"),
]
