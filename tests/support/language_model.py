"""A stand-in for an OpenAI-compatible service on loopback.

with LanguageModel({"Mort": "fiction; fantasy"}) as model:
    install(**model.environment)
"""

import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.support.stand_in import StandIn

KEY, MODEL = "sk-a-secret-key", "tiny"


def books_in(question):
    return re.findall(r"^(\d+) \| (.*?) \| ", question, re.MULTILINE)


def answer_to(question, tags_by_title):
    return "".join(f"{book} | {title} | {tags_by_title.get(title, '?')}\n" for book, title in books_in(question))


def says(content, finish_reason="stop"):
    """A fault for `LanguageModel.faults`, as `answer` and `hang` of the Open Library stand-in are too."""
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return lambda request: request.reply(200, json.dumps({"object": "chat.completion", "choices": [choice]}).encode())


class LanguageModel(StandIn):
    def __init__(self, tags_by_title=()):
        super().__init__(_Request)
        self.tags_by_title = dict(tags_by_title)
        self.questions = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {"BOOKTAGS_LLM_URL": self.url, "BOOKTAGS_LLM_MODEL": MODEL, "BOOKTAGS_LLM_KEY": KEY}


class _Request(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.questions.append(question := sent["messages"][-1]["content"])
        if self.server.faults and (fault := self.server.faults.pop(0)):
            fault(self)
        elif self.path != "/v1/chat/completions":
            self.reply(404, b"404 page not found")
        elif self.headers["Authorization"] != f"Bearer {KEY}":
            self.refuse(401, f"Incorrect API key provided: {self.headers['Authorization']}")
        elif sent["model"] != MODEL:
            self.refuse(404, f"The model {sent['model']} does not exist")
        else:
            says(answer_to(question, self.server.tags_by_title))(self)

    def refuse(self, status, message):
        self.reply(status, json.dumps({"error": {"message": message}}).encode())

    def reply(self, status, body, **headers):
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
