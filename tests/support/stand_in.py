import threading
from http.server import ThreadingHTTPServer


class StandIn(ThreadingHTTPServer):
    """A server on loopback that runs for the length of a `with` block."""

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.faults = []  # Each meets one request, in order. None lets one through.
        self.released = threading.Event()  # ends every hang

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()
