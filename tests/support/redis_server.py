"""A Redis that Booktags does not manage, as people have when they set REDIS_URL."""

import shutil
import subprocess

import redis

from tests.support.installation import eventually, free_port


class RedisServer:
    def __init__(self, folder, *options, password=None):
        folder.mkdir(exist_ok=True)
        self.folder, self.port = folder, free_port()
        self.options = [
            *options,
            *(["--requirepass", password, "--masterauth", password] if password else []),
        ]
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        defaults = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen([program, *self.options, *defaults], cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(self.client.ping)
        return self

    def kill(self, *_):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill
