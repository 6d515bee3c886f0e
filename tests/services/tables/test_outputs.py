"""Who may read what is written, when it appears, and compressed files and folders."""

import bz2
import gzip
import lzma
import os
import struct
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from synthmill.services.files.filling.filler import Filler
from tests.helpers import as_lines, cli, small_tasks

GIVEN = "name,last\nAda King,King\nBo Ek,\n"
WANTED = GIVEN.replace("Ek,", "Ek,Ek")
ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
STRANGER = 54321

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="sets an ACL as Linux does")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="gives a file to another user")


@pytest.fixture
def table(command):
    before = os.umask(0o022)
    Path("in.csv").write_text(GIVEN)
    yield Path("in.csv")
    os.umask(before)


def mode(name):
    return Path(name).stat().st_mode & 0o777


def readable_by(user):
    """The ACL of a private file that one more user may read, in the kernel's binary form."""
    entries = [(0x01, 6, -1), (0x02, 4, user), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@pytest.mark.parametrize(("given", "wanted"), [(0o600,) * 2, (0o440, 0o640), (0o666, 0o644)])
def test_no_output_has_more_readers_than_its_input(command, table, given, wanted):
    table.chmod(given)
    Path("old.csv").write_text("readable by all")
    command("fill", "in.csv", "--save", "p.json", output=["-o", "old.csv"])
    command("apply", "p.json", "in.csv", "--report", "report", output=["-o", "applied"])
    command("export", "p.json", "--to", "python", output=["-o", "p.py"])
    assert {mode(name) for name in ("old.csv", "p.json", "report", "applied", "p.py")} == {wanted}


def test_results_have_no_more_readers_than_their_tasks(table):
    table.write_text(as_lines(small_tasks(1)))
    table.chmod(0o600)
    Path("old").write_text("readable by all")
    for name in "old", "new":
        assert cli("solve", table, "-o", name, "--jobs", 1).returncode == 0
        assert (mode(name), "solved" in Path(name).read_text()) == (0o600, True)
    assert "compressor" in cli("solve", table, "-o", "results.jsonl.gz").stderr


def test_a_private_output_stays_private(command, table):
    Path("old.csv").touch(0o600)
    command("fill", "in.csv", output=["-o", "old.csv"])
    assert (mode("old.csv"), Path("old.csv").read_text()) == (0o600, WANTED)


def test_a_private_folder_makes_its_files_private(command, table):
    Path("private").mkdir(0o700)
    table.rename("private/in.csv")
    command("fill", "private/in.csv", "--save", "private/p.json")
    assert (mode("out"), mode("private/p.json")) == (0o600, 0o644)


@on_linux
def test_a_folders_default_acl_adds_no_reader(command, table):
    table.chmod(0o640)
    Path("team").mkdir()
    os.setxattr("team", DEFAULT_ACL, readable_by(STRANGER))
    command("fill", "in.csv", output=["-o", "team/out.csv"])
    assert (mode("team/out.csv"), ACL in os.listxattr("team/out.csv")) == (0o640, False)


@on_linux
@as_root
def test_in_place_keeps_the_owner_the_group_and_the_acl(command, table):
    os.chown(table, STRANGER, STRANGER + 1)
    os.setxattr(table, ACL, readable_by(STRANGER + 2))
    assert command("fill", "in.csv", "--save", "p.json", output=["--in-place"]).status == 0
    assert (table.read_text(), table.stat().st_uid) == (WANTED, STRANGER)
    for path in table, Path("p.json"):
        assert (path.stat().st_gid, mode(path)) == (STRANGER + 1, 0o640)
        assert os.getxattr(path, ACL) == readable_by(STRANGER + 2)


@on_linux
@as_root
def test_in_place_is_refused_if_the_owner_would_change(table):
    os.chown(table, STRANGER, STRANGER)
    done = cli("fill", table, "--in-place", through=["setpriv", "--bounding-set", "-chown"])
    assert (done.returncode, "couldn't keep its owner" in done.stderr) == (2, True)
    assert (table.read_text(), list(Path().iterdir())) == (GIVEN, [table])


@on_linux
def test_a_folder_that_takes_no_new_file_is_named(table):
    Path("shut").mkdir(0o555)
    through = ["setpriv", "--bounding-set", "-dac_override"] * (os.geteuid() == 0)
    done = cli("fill", table, "-o", "shut/out.csv", through=through)
    assert (done.returncode, "shut is read-only" in done.stderr) == (2, True)


def test_in_place_is_refused_if_the_file_has_changed(command, table, monkeypatch):
    def fill_while_it_is_edited(filler, fill=Filler.fill):
        table.write_text(GIVEN + "Cy Ode,\n")
        return fill(filler)

    monkeypatch.setattr(Filler, "fill", fill_while_it_is_edited)
    done = command("fill", "in.csv", "--save", "p.json", output=["--in-place"])
    assert (done.status, "has changed since it was read" in done.said) == (2, True)
    assert (table.read_text(), Path("p.json").exists()) == (GIVEN + "Cy Ode,\n", False)


@on_linux
def test_in_place_replaces_nothing_unless_the_program_is_saved(command, table):
    done = command("fill", "in.csv", "--save", "/dev/full", output=["--in-place"])
    assert (done.status, table.read_text()) == (2, GIVEN)


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_and_written_as_it_is_named(command, table, suffix, codec):
    packed = Path(f"in.csv.{suffix}")
    packed.write_bytes(codec.compress(GIVEN.encode()))
    assert command("fill", packed.name, "--save", "p.json").output == WANTED.encode()
    command("apply", "p.json", "in.csv", output=["-o", f"out.csv.{suffix}"])
    command("apply", "p.json", packed.name, output=["--in-place"])
    for path in packed, Path(f"out.csv.{suffix}"):
        assert codec.decompress(path.read_bytes()) == WANTED.encode()
    packed.write_bytes(packed.read_bytes()[:-9])
    done = command("apply", "p.json", packed.name)
    assert (done.status, done.output, "damaged" in done.said) == (2, None, True)


@pytest.mark.parametrize("name", ["out.csv.zst", "out.zip", "out.parquet.gz"])
def test_a_name_that_the_output_would_belie_is_refused(command, table, name):
    assert (command("fill", "in.csv", output=["-o", name]).status, Path(name).exists()) == (
        2,
        False,
    )


def test_a_name_for_an_open_file_adds_to_it(command, table):
    log = Path("log")
    log.write_text("earlier\n")
    with log.open("a") as file:
        assert command("fill", "in.csv", output=["-o", f"/dev/fd/{file.fileno()}"]).status == 0
    assert log.read_text() == "earlier\n" + WANTED


@pytest.mark.parametrize("kind", [pa.float64(), pa.null()])
def test_a_part_with_no_example_gets_the_numbers_of_the_others(command, kind):
    Path("in").mkdir()
    texts, empty = ["c 9.0 kg", "d 4.50 kg", "e 100 kg"], pa.nulls(3, kind)
    pq.write_table(pa.table({"text": ["a 1.5 kg", "b 2.25 kg"], "n": [1.5, 2.25]}), "in/0")
    pq.write_table(pa.table({"text": texts, "n": empty}), "in/1")
    assert command("fill", "in", output=["-o", "a"]).status == 0
    assert pq.read_table("a/1")["n"].to_pylist() == [9.0, 4.5, 100.0]


def write_parts(**parts):
    for name, (names, lasts) in parts.items():
        path = Path(f"in.parquet/year={name[1:]}/part-0.snappy.parquet")
        path.parent.mkdir(parents=True)
        columns = {"name": pa.array(names, pa.string()), "last": pa.array(lasts, pa.string())}
        pq.write_table(pa.table(columns), path)
    Path("in.parquet/_SUCCESS").touch()
    Path("in.parquet/._SUCCESS.crc").write_bytes(b"crc")


def test_a_folder_of_parquet_files_is_written_as_a_folder(command):
    write_parts(y1=(["Ada King", "Bo Ek"], ["King", None]), y2=([], []), y3=(["Cy Ode"], [None]))
    assert command("fill", "in.parquet", "--save", "p.json", output=["-o", "a"]).status == 0
    done = command("apply", "p.json", "in.parquet", "--column", "again", output=["-o", "b"])
    assert done.status == 0
    wanted = {"name": ["Ada King", "Bo Ek", "Cy Ode"], "year": [1, 1, 3]}
    assert pq.read_table("a").to_pydict() == wanted | {"last": ["King", "Ek", "Ode"]}
    assert pq.read_table("b")["again"].to_pylist() == ["King", "Ek", "Ode"]
    assert sorted(path.name for path in Path("b").iterdir()) == [
        "_SUCCESS",
        "year=1",
        "year=2",
        "year=3",
    ]


@pytest.mark.parametrize(
    ("stray", "output", "cause"),
    [
        ("notes.txt", ["-o", "a"], "notes.txt"),
        ("_delta_log", ["-o", "a"], "Delta"),
        (".hidden", ["-o", "."], "only to a new or empty one"),
        (".hidden", ["-o", "in.parquet/more"], "inside the input"),
        (".hidden", ["--in-place"], "not a folder"),
    ],
)
def test_a_folder_that_cannot_be_written_faithfully_is_refused(command, stray, output, cause):
    write_parts(y1=(["Ada King", "Bo Ek"], ["King", None]))
    Path("in.parquet", stray).write_text("text")
    done = command("fill", "in.parquet", output=output)
    assert (done.status, cause in done.said, os.listdir()) == (2, True, ["in.parquet"])  # noqa: PTH208
