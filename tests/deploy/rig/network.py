"""Hosts that each have a network of their own, with only loopback, and names that join them."""

import random
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from threading import Lock, Thread

import psutil

# Not 127.0.0.1, so that a server which listens only there is out of reach, as it would be.
_OWN_ADDRESS = "127.0.0.2"
_NAME_SERVER = "127.0.0.53"
# It holds a network, and makes sockets in it, which then work from any process.
_KEEPER = """
import socket
channel = socket.socket(fileno=0)
while kind := channel.recv(1):
    with socket.socket(type=kind[0]) as made:
        socket.send_fds(channel, [kind], [made.fileno()])
"""


class Host:
    """A pod, or a container under Compose."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.log = folder, folder / "log"
        self._channel, theirs = socket.socketpair()
        self._lock, self._listeners, self._addresses = Lock(), [], {}
        confined = [
            "bwrap",
            "--unshare-user",
            "--uid",
            "0",
            "--gid",
            "0",
            "--unshare-net",
            "--dev-bind",
            "/",
            "/",
        ]
        with theirs:
            self._keeper = subprocess.Popen(
                [*confined, sys.executable, "-IS", "-c", _KEEPER], stdin=theirs
            )
        _in_background(self._answer_names, self._bind(socket.SOCK_DGRAM, _NAME_SERVER, 53))
        (inner,) = psutil.Process(self._keeper.pid).children()
        self.enter = f"nsenter --target {inner.pid} --user --net --preserve-credentials".split()
        settings = {
            "resolv.conf": f"nameserver {_NAME_SERVER}\n",
            "hosts": f"127.0.0.1 localhost\n{_OWN_ADDRESS} {socket.gethostname()}\n",
        }
        for name, text in settings.items():
            (folder / name).write_text(text)
        self.files = [(folder / name, f"/etc/{name}") for name in settings]

    def connect(self, port):
        made = self._socket(socket.SOCK_STREAM)
        try:
            made.connect((_OWN_ADDRESS, port))
        except OSError:
            made.close()
            raise
        return made

    def add_name(self, name, port, choices):
        """From here, a connection to that name and port goes to one of `choices()`."""
        address = self._addresses.setdefault(name, f"127.1.0.{len(self._addresses) + 1}")
        _relay(self._bind(socket.SOCK_STREAM, address, port), choices)

    def close(self):
        for listener in self._listeners:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        self._channel.close()
        self._keeper.wait()

    def _socket(self, kind):
        with self._lock:
            self._channel.send(bytes([kind]))
            descriptors = socket.recv_fds(self._channel, 1, 1)[1]
        return socket.socket(fileno=descriptors[0])

    def _bind(self, kind, *address):
        self._listeners.append(made := self._socket(kind))
        made.bind(address)
        return made

    def _answer_names(self, server):
        while (request := server.recvfrom(512))[0]:
            packet, client = request
            end = packet.index(0, 12) + 5
            address = self._addresses.get(packet[13 : end - 5].decode())  # Of one label only.
            record = b""
            if address and packet[end - 3] == 1:  # Type A.
                record = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(address)
            header = struct.pack("!5H", 0x8180 if address else 0x8183, 1, bool(record), 0, 0)
            server.sendto(packet[:2] + header + packet[12:end] + record, client)


class ThisMachine:
    @staticmethod
    def connect(port):
        return socket.create_connection(("127.0.0.1", port))


def publish(choices):
    """The URL of a port of this machine that leads to one of `choices()`."""
    listener = socket.create_server(("127.0.0.1", 0))
    _relay(listener, choices)
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def _relay(listener, choices):
    """As kube-proxy: each connection stays with one (host, port), and none is tried twice."""

    def accept():
        while True:
            _in_background(join, listener.accept()[0])

    def join(client):
        with client:
            if not (found := choices()):
                return
            host, port = random.choice(found)
            with host.connect(port) as server:
                back = _in_background(_copy, server, client)
                _copy(client, server)
                back.join()

    listener.listen()
    _in_background(accept)


def _copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _in_background(action, *arguments):
    def run():
        with suppress(OSError):  # A socket was closed, or its host is gone.
            action(*arguments)

    thread = Thread(target=run, daemon=True)
    thread.start()
    return thread
