"""Stands in for the private Redis's socket, to act at the very moment that a committed entry is being applied."""

import select
import socket
import struct
import threading
from contextlib import contextmanager, suppress

APPLYING = b'"bitmap_from"'


@contextmanager
def intercepting(installation, act):
    """Calls act(client's pid, request, connection to Redis) instead of passing on the first apply.lua call.

    Yields an event that is set once that has happened.
    """
    path, real = installation.folder / "redis.sock", installation.folder / "real.sock"
    admin, once, happened = installation.redis(), threading.Lock(), threading.Event()
    admin.ping()
    path.rename(real)

    def relay(client):
        with client, socket.socket(socket.AF_UNIX) as redis, suppress(OSError):
            redis.connect(str(real))
            while True:
                for source in select.select([client, redis], [], [])[0]:
                    if not (data := source.recv(2**16)):
                        return
                    if APPLYING in data and data.endswith(b"}\r\n") and once.acquire(blocking=False):
                        credentials = client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                        act(struct.unpack("3i", credentials)[0], data, redis)
                        happened.set()
                        return
                    (redis if source is client else client).sendall(data)

    def accept(listener):
        with suppress(OSError):
            while True:
                threading.Thread(target=relay, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        ours, pid = path.stat().st_ino, installation.redis_pid()
        admin.client_kill_filter(_type="normal")
        try:
            yield happened
        finally:
            # A Redis that was restarted meanwhile has made a socket of its own.
            with suppress(FileNotFoundError):
                if installation.redis_pid() == pid and path.stat().st_ino == ours:
                    real.replace(path)
            listener.shutdown(socket.SHUT_RDWR)
