import pytest


@pytest.fixture
def apply(fill, command, tmp_path):
    """Applies a program that gives the last word of `name`."""
    fill("name,last\nAda King,King\nBo Ek,\n", "--save", "p.json")

    def apply(content, *flags):
        (tmp_path / "in.xlsx").write_bytes(content)
        return command("apply", "p.json", "in.xlsx", *flags)

    return apply
