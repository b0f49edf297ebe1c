"""A stand-in for Hugging Face on loopback."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from library.proposals.model.encoder import PINS, REPOSITORY, REVISION


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.requests.append((self.path, self.headers))
        hub.open.wait()
        content = hub.files.get(self.path.removeprefix(f"/{REPOSITORY}/resolve/{REVISION}/"))
        if content is None or hub.status != 200:
            return self.send_error(404 if content is None else hub.status)
        self.send_response(200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        # Without a length, the end of the connection passes for the end of the file.
        if self.command == "HEAD" or not hub.cuts_off:
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            with suppress(OSError):
                self.wfile.write(content[:1000] if hub.cuts_off else content)
        return None

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    """Serves the model in that folder. Set `files`, `status` or `cuts_off` for a fault, or clear `open` to stall."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.files = {name: (folder / name).read_bytes() for name in PINS}
        hub.requests, hub.status, hub.cuts_off, hub.open = [], 200, False, threading.Event()
        hub.url = f"http://127.0.0.1:{hub.server_port}"
        hub.open.set()
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.open.set()
            hub.shutdown()
