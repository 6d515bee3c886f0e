"""A process that sees only an image's files and its mounts."""

import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_SYSTEM = "/usr", "/bin", "/sbin", "/lib", "/lib64", "/sys"
_SYSTEM_SETTINGS = "/etc/alternatives", "/etc/ld.so.cache", "/etc/nsswitch.conf"


@dataclass
class Image:
    root: Path  # What it has besides this machine's system.
    env: dict
    entrypoint: list = field(default_factory=list)
    cmd: list = field(default_factory=list)
    user: int = 0
    ports: list = field(default_factory=list)
    stop_signal: int = signal.SIGTERM
    lent: tuple = ()  # Further folders of this machine that it may read.


def bubblewrap(image, user, is_read_only, mounts=(), files=()):
    """The words before a command. `mounts` and the read-only `files` are (source, target) pairs."""
    words = ["bwrap", "--unshare-user", "--unshare-pid", "--die-with-parent", "--uid", user]
    words += ["--gid", user, "--bind", image.root, "/", "--proc", "/proc", "--dev", "/dev"]
    for source, target in mounts:
        words += ["--bind", source, target]
    system = [(path, path) for path in (*_SYSTEM, *_SYSTEM_SETTINGS, *image.lent)]
    for source, target in *system, *files:
        words += ["--ro-bind", source, target] if Path(source).exists() else []
    return list(map(str, [*words, *["--remount-ro", "/"] * is_read_only, "--chdir", "/"]))


class Container:
    def __init__(self, host, image, env, user, is_read_only, mounts, files=()):
        self.host, self.image, self.process = host, image, None
        confined = bubblewrap(image, user, is_read_only, mounts, [*host.files, *files])
        variables = [f"{name}={value}" for name, value in (image.env | env).items()]
        self._prefix = [*host.enter, *confined, "env", "-i", *variables]

    def start(self, entrypoint, arguments):
        """Either may be None for the image's. It is killed when the calling thread ends."""
        image = self.image
        command = [
            *(entrypoint or image.entrypoint),
            *(arguments or ([] if entrypoint else image.cmd)),
        ]
        with self.host.log.open("a") as log:
            self.process = subprocess.Popen([*self._prefix, *command], stdout=log, stderr=log)

    def run(self, *command):
        """Beside the container's own process, as `kubectl exec` does."""
        return subprocess.run([*self._prefix, *command], capture_output=True, text=True, timeout=60)

    def stop(self, seconds):
        with suppress(psutil.NoSuchProcess, ValueError):
            _init, main, *_ = _family(psutil.Process(self.process.pid))
            main.send_signal(self.image.stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        self.process.kill()
        return self.process.wait()


def _family(process):
    """Its eldest child, that one's, and so on."""
    while children := process.children():
        process = min(children, key=lambda child: child.create_time())
        yield process
