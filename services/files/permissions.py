"""Sets an output's permissions, so that nobody can read it who can't read the input."""

import errno
import os
import stat
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from synthmill.services.files.task_file import STANDARD_STREAM

_POSIX_ACL = "system.posix_acl_access"
_OWNER_ONLY = 0o600


class Permissions(NamedTuple):
    owner: int
    group: int
    mode: int
    # Linux keeps ACLs among the extended attributes. None stands for an ACL that can't be copied.
    attributes: dict[str, bytes] | None

    @classmethod
    def of(cls, path: Path) -> "Permissions":
        found = path.stat()
        return cls(found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode), _attributes(path))

    @property
    def has_acl(self) -> bool:
        return self.attributes is None or any(map(_is_acl, self.attributes))

    def apply_to(self, descriptor: int) -> None:
        """Gives an open file exactly this owner, group, mode and ACL, or raises OSError."""
        if self.attributes is None:
            raise OSError(errno.ENOTSUP, "its ACL can't be copied on this system")
        now = os.fstat(descriptor)
        if (now.st_uid, now.st_gid) != (self.owner, self.group):
            os.fchown(descriptor, self.owner, self.group)
        if sys.platform == "linux":
            if _POSIX_ACL in _attribute_names(descriptor):  # The file inherited it from its folder.
                os.removexattr(descriptor, _POSIX_ACL)
            for name, value in self.attributes.items():
                # An attribute other than an ACL, such as a security label, may not be ours to set.
                with suppress(*[] if _is_acl(name) else [OSError]):
                    os.setxattr(descriptor, name, value)
        if stat.S_IMODE(os.fstat(descriptor).st_mode) != self.mode:
            os.fchmod(descriptor, self.mode)


def create(path: Path, source: Path, replaced: Path | None = None) -> int:
    """Creates a file that only the readers of `source` can read, and returns its descriptor.

    Within that limit it gets the permissions of the file that it will replace, or else the usual
    ones.
    """
    limit = _readers_of(source, path)
    old = Permissions.of(replaced) if replaced and replaced.exists() else None
    descriptor = create_private(path) if limit or old else _create(path, 0o666)
    with suppress(OSError):  # On failure only the owner can read the file, which is safe.
        if limit:
            _restrict(descriptor, limit, old.mode if old else 0o666 & ~_umask())
        elif old:
            # Only root can give a file away.
            old._replace(owner=os.geteuid() or old.owner).apply_to(descriptor)
    return descriptor


def strictest(sources: Sequence[Path], outputs: Sequence[Path]) -> Path:
    """The source whose readers may read them all, or else a path that counts as private."""
    limits = {source: [_readers_of(source, output) for output in outputs] for source in sources}
    limited = [source for source, own in limits.items() if any(own)] or [sources[0]]
    is_alike = all(limits[source] == limits[limited[0]] for source in limited)
    return limited[0] if is_alike else Path(os.devnull)


def create_private(path: Path) -> int:
    return _create(path, _OWNER_ONLY)


def narrow(path: Path, source: Path) -> None:
    """Makes an existing file unreadable to those who can't read `source`. Raises OSError."""
    if (limit := _readers_of(source, path)) and (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
        path.chmod(mode & 0o700)
        with suppress(OSError), path.open("ab") as file:
            _restrict(file.fileno(), limit, mode)


def _create(path: Path, mode: int) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode)


def _restrict(descriptor: int, limit: Permissions, mode: int) -> None:
    acls = limit.attributes and {n: v for n, v in limit.attributes.items() if _is_acl(n)}
    mode &= limit.mode | _OWNER_ONLY
    if mode & 0o077:
        Permissions(os.fstat(descriptor).st_uid, limit.group, mode, acls).apply_to(descriptor)


def _readers_of(source: Path, output: Path) -> Permissions | None:
    """Returns who may read `source`, or None if everybody may. A pipe counts as private."""
    source = Path("/dev/stdin") if source == STANDARD_STREAM else source
    private = Permissions(os.geteuid(), os.getegid(), _OWNER_ONLY, {})
    try:
        found = Permissions.of(source)
        # A file is also protected by its folders. Those that hold the output too protect both.
        above = set(source.resolve().parents) - set(output.resolve().parents)
        folders = [Permissions.of(folder) for folder in above] if source.is_file() else None
    except OSError:
        return private
    if folders is None:
        return private
    closed = [folder for folder in folders if folder.has_acl or folder.mode & 0o011 != 0o011]
    if any(f.has_acl or found.has_acl or f.group != found.group or ~f.mode & 0o010 for f in closed):
        return private
    if closed:
        return found._replace(mode=found.mode & 0o770)
    return found if found.has_acl or found.mode & 0o044 != 0o044 else None


def _is_acl(attribute: str) -> bool:
    return attribute.startswith("system.")


def _attributes(path: Path) -> dict[str, bytes] | None:
    if sys.platform == "linux":
        return {name: os.getxattr(path, name) for name in _attribute_names(path)}
    # Python can't read the ACLs of macOS. There, `ls -e` prints a line for each entry.
    listing = subprocess.run(["/bin/ls", "-ledq", path.resolve()], capture_output=True).stdout
    return None if listing.count(b"\n") > 1 else {}


def _attribute_names(file: Path | int) -> list[str]:
    try:
        return os.listxattr(file)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []


def _umask() -> int:
    os.umask(mask := os.umask(0o077))
    return mask
