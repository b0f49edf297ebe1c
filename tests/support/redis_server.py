"""A Redis that Booktags does not manage, as people have when they set REDIS_URL."""

import shutil
import subprocess
from urllib.parse import quote

import redis

from tests.support.installation import eventually, free_port


class RedisServer:
    def __init__(self, folder, *options, password=None, tls=None):
        folder.mkdir(exist_ok=True)
        self.folder, self.port = folder, free_port()
        self.options = [*options, "--bind", "127.0.0.1", "--port", "0" if tls else str(self.port)]
        self.url = f"redis{'s' if tls else ''}://{f':{quote(password)}@' if password else ''}127.0.0.1:{self.port}/0"
        if password:
            self.options += ["--requirepass", password, "--masterauth", password]
        if tls:
            key, certificate = tls
            self.url += f"?ssl_ca_certs={certificate}"
            self.options += ["--tls-port", str(self.port), "--tls-key-file", key, "--tls-cert-file", certificate]
            self.options += ["--tls-ca-cert-file", certificate, "--tls-auth-clients", "no", "--tls-replication", "yes"]
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        self.process = subprocess.Popen([program, *self.options], cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(self.client.ping)
        return self

    def kill(self, *_):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill
