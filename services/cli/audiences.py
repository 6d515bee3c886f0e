"""Groups the commands in `--help` by who uses them."""

from typing import Any

from synthmill.services.cli.flags import StrictGroup

AUDIENCES = {
    "For people with tables": ["fill", "apply", "reshape", "export"],
    "For people with tasks to solve": ["solve", "learn", "jobs", "libraries", "sygus"],
    "For researchers": ["compare", "train"],
    "For operators": ["serve", "worker", "policies", "token", "keys", "migrate", "expire", "warm"],
}


class CommandsByAudience(StrictGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for audience, names in AUDIENCES.items():
            for name in names:
                # Help lists the commands in the order of this dictionary.
                command: Any = self.commands.pop(name)
                command.rich_help_panel = audience
                self.commands[name] = command
