"""A real OpenID provider on loopback, oidc-provider-mock, which a test can make misbehave."""

import re
import threading
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from hashlib import sha256
from urllib.parse import unquote_plus

import flask
import jwt
import oidc_provider_mock
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

PATH = "/application/o/books"
CLIENT_ID, SECRET = "booktags", "a secret: with+odd%41 signs, and long enough"


class Provider:
    """Its issuer has a path and a final slash. To a browser, its localhost is another site than 127.0.0.1."""

    def __init__(self):
        app = oidc_provider_mock.app(require_nonce=True)
        app.before_request(self._before)
        app.after_request(self._after)
        self.server = make_server("127.0.0.1", 0, DispatcherMiddleware(flask.Flask("none"), {PATH: app}), threaded=True)
        self.url = f"http://localhost:{self.server.server_port}{PATH}"
        self.behave()

    def behave(self):
        self.description = {}  # changes to what discovery gives
        self.claims = {}  # changes to each ID token; None leaves a claim out
        self.signing = {}  # another key or algorithm
        self.replies = {}  # by the end of a path, a function that answers instead
        self.challenges, self.secrets = set(), {SECRET}

    def _before(self):
        """Also checks the client's secret and PKCE, which the mock does not."""
        request = flask.request
        if reply := self.replies.get(request.path.rpartition("/")[2]):
            return reply()
        if request.args.get("code_challenge_method") == "S256":
            self.challenges.add(request.args["code_challenge"])
        if request.path == "/oauth2/token":
            self.secrets |= {request.form["code"], request.form["code_verifier"]} - {""}
            by_form = self.description.get("token_endpoint_auth_methods_supported") == ["client_secret_post"]
            if (request.form["client_secret"] if by_form else unquote_plus(request.authorization.password)) != SECRET:
                return {"error": "invalid_client"}, 401
            challenge = urlsafe_b64encode(sha256(request.form["code_verifier"].encode()).digest()).decode().rstrip("=")
            if challenge not in self.challenges:
                return {"error": "invalid_grant"}, 400
        return None

    def _after(self, response):
        body = response.get_json(silent=True)
        if not isinstance(body, dict):
            response.data = re.sub(rb"<link[^>]*>", b"", response.data)  # Its style sheet is on a CDN.
        elif "issuer" in body:
            response.data = flask.json.dumps(body | {"issuer": f"{self.url}/"} | self.description)
        elif "id_token" in body:
            key = flask.g.oidc_provider_mock_storage.jwk
            claims = jwt.decode(body["id_token"], options={"verify_signature": False})
            claims |= {"iss": f"{self.url}/", "preferred_username": claims["sub"].title()} | self.claims
            signing = {"key": key.private_key, "algorithm": "RS256", "headers": {"kid": key.as_dict()["kid"]}}
            payload = flask.json.dumps({name: value for name, value in claims.items() if value is not None})
            body["id_token"] = jwt.PyJWS().encode(payload.encode(), **signing | self.signing)
            self.secrets |= {body["id_token"], body["access_token"]}
            response.data = flask.json.dumps(body)
        return response


@contextmanager
def running_provider():
    provider = Provider()
    threading.Thread(target=provider.server.serve_forever, args=[0.01], daemon=True).start()
    yield provider
    provider.server.shutdown()
