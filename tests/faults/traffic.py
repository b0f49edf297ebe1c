"""Writers that remember what was acknowledged, and readers that look for half-made changes."""

import json
import random
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote, urlsplit

BOOKS = 2000
WRITERS = 3
SLOTS = 4
HANG = 45  # seconds
YEARS = range(2000, 2010)  # which part the books into equal shares
PRIVATE_SHARE = 1 / 3  # of the writes and reads


class Violation(AssertionError):
    pass


def check(condition, message):
    if not condition:
        raise Violation(message)


def starting_books():
    return [
        {"title": f"Book {number}", "year": YEARS[number % len(YEARS)], "tags": ["generation 0"]}
        for number in range(1, BOOKS + 1)
    ]


def secret_of(account):
    return f"my:secret of {account}"


def with_twin(tag):
    """Every account's private twin has the same name, so one that strays to another account is there alone."""
    return [tag, "my:twin" if tag.startswith("my:") else f"{tag} twin"]


class Traffic:
    """Each write adds or removes a tag together with its twin, on a (book, tag) that only its writer touches.

    `token` is the owner's. `accounts` has the token, by name, of each account that is to write private tags.
    """

    def __init__(self, urls, token, seed, accounts=()):
        self.urls, self.token, self.seed, self.accounts = urls, token, seed, dict(accounts)
        self.tagged = {}  # (book, tag) -> True, False, or None for ever once an answer was lost
        self.changes = {}  # acknowledged change -> its tag
        self.counts = Counter()
        self.longest_answer = 0
        self.failure = None
        self.stopping = False
        self.turns = [threading.Lock() for _ in range(WRITERS + 1)]
        self.resumed = threading.Event()
        self.resumed.set()

    def call(self, path, body=None, url=None, account="owner"):
        """Returns the status and the JSON. The status is "refused" if nothing was sent, "lost" if it may have been."""
        connection = HTTPConnection(urlsplit(url or self.urls[0]).netloc, timeout=HANG)
        started = time.monotonic()
        try:
            headers = {"Authorization": f"Bearer {self.accounts.get(account, self.token)}"}
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            response = connection.getresponse()
            status, content = response.status, response.read()
        except TimeoutError:
            raise Violation(f"{path} hung") from None
        except ConnectionRefusedError:
            return "refused", None
        except (OSError, HTTPException):
            return "lost", None
        finally:
            connection.close()
        self.longest_answer = max(self.longest_answer, time.monotonic() - started)
        check(status in (200, 503), f"{path} answered {status}: {content[:200]}")
        self.check_privacy(account, content.decode(), path)
        self.counts[status] += 1
        return status, json.loads(content)

    def check_privacy(self, account, shown, where):
        for other in self.accounts.keys() - {account}:
            check(secret_of(other) not in shown, f"{where} shows {account} a private tag of {other}")

    def write(self, choose, writer, url):
        account, book, tag = "owner", choose.randint(1, BOOKS), f"w{writer}-{choose.randrange(SLOTS)}"
        if self.accounts and choose.random() < PRIVATE_SHARE:
            account = choose.choice(list(self.accounts))
            book, tag = choose.randrange(writer + 1, BOOKS + 1, WRITERS), secret_of(account)
        if (was := self.tagged.get(key := (book, tag), False)) is None:
            return 200
        body = {"ids": [book], "remove" if was else "add": with_twin(tag)}
        status, answer = self.call("/api/books/retag", body, url, account)
        if status == "lost":
            self.tagged[key] = None
        elif status == 200:
            check(answer["books"] == 1, f"Book {book} was not as last acknowledged for {tag}")
            self.tagged[key], self.changes[answer["change"]] = not was, tag
            self.counts[f"writer {writer}"] += 1
            self.counts[f"writer {writer}, privately"] += tag.startswith("my:")
        return status

    def read(self, choose, _, url):
        if self.accounts and choose.random() < PRIVATE_SHARE:
            account = choose.choice(list(self.accounts))
            status = self.read_private_tags(account, url)
            # Only for the check of privacy that every answer gets.
            self.call(choose.choice(["/api/changes", "/api/tags?q=my:"]), url=url, account=account)
        else:
            status = self.read_shared_tags(choose, url)
        self.counts["reads"] += status == 200
        time.sleep(0.05)
        return status

    def read_private_tags(self, account, url=None):
        pair = with_twin(secret_of(account))
        query = " OR ".join(f'my:"{tag[3:]}"' for tag in ["my:twin", *map(secret_of, self.accounts)])
        status, found = self.call(f"/api/books?limit=10&q={quote(query)}", url=url, account=account)
        for book in found["items"] if status == 200 else ():
            check(set(pair) <= set(book["tags"]), f"{account} finds the wrong private tags on book {book['id']}")
        return status

    def read_shared_tags(self, choose, url):
        tag = choose.choice([f"w{choose.randrange(WRITERS)}-{choose.randrange(SLOTS)}", "generation 0"])
        status, found = self.call(f"/api/books?limit=10&q={quote(f'tag:{json.dumps(tag)}')}", url=url)
        if status == 200 and tag == "generation 0":
            generations = [facet["count"] for facet in found["facets"] if facet["tag"].startswith("generation")]
            check([found["count"]] == generations == [BOOKS], f"A merge shows half done: {generations}")
        elif status == 200:
            facets = {facet["tag"]: facet["count"] for facet in found["facets"]}
            counts = {found["count"], *(facets.get(name, found["count"]) for name in with_twin(tag))}
            check(len(counts) == 1, f"The counts of {tag} differ: {counts}")
            check(all(set(with_twin(tag)) <= set(b["tags"]) for b in found["items"]), f"{tag} is on one side only")
        return status

    @property
    def writes(self):
        return sum(self.counts[f"writer {writer}"] for writer in range(WRITERS))

    @property
    def private_writes(self):
        return sum(self.counts[f"writer {writer}, privately"] for writer in range(WRITERS))

    @contextmanager
    def running(self):
        def repeat(number, act):
            choose = random.Random(f"{self.seed} {number}")
            while not self.stopping and not self.failure:
                self.resumed.wait()
                with self.turns[number]:
                    try:
                        status = act(choose, number, choose.choice(self.urls))
                    except Exception as error:
                        self.failure = error
                        return
                time.sleep(0 if status == 200 else 0.2)

        threads = [threading.Thread(target=repeat, args=job) for job in enumerate([self.write] * WRITERS + [self.read])]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self.stopping = True
            for thread in threads:
                thread.join()
        self.raise_failure()

    @contextmanager
    def paused(self):
        self.resumed.clear()
        for turn in self.turns:
            turn.acquire()
        try:
            yield
        finally:
            for turn in self.turns:
                turn.release()
            self.resumed.set()

    def wait_for_writes(self, more, seconds=300):
        wanted, last, deadline = self.writes + more, None, None
        while self.writes < wanted:
            self.raise_failure()
            if self.writes != last:
                last, deadline = self.writes, time.monotonic() + seconds
            check(time.monotonic() < deadline, "The app did not recover")
            time.sleep(0.02)

    def raise_failure(self):
        if self.failure:
            raise self.failure

    def audit(self, installation):
        """Checks every acknowledged write, in the history and on the books. No write may be under way."""
        shared = {(book, tag) for book, tag in self.tagged if not tag.startswith("my:")}
        for account in self.accounts or ["owner"]:
            books = installation.books("", "--account", account)
            self.check_privacy(account, json.dumps(books), "The export")
            held = {book["id"]: set(book["tags"]) for book in books}
            for book, tag in shared | {(book, secret_of(account)) for book in range(1, BOOKS + 1)}:
                has, expected = {name in held[book] for name in with_twin(tag)}, self.tagged.get((book, tag), False)
                check(has == {expected} or (expected is None and len(has) == 1), f"Book {book} has the wrong {tag}")
        script = "import json; print(json.dumps(list(Change.objects.values_list('id', 'summary'))))"
        summaries = dict(json.loads(installation.run("shell", "-c", script).splitlines()[-1]))
        for change, tag in self.changes.items():
            check(f"“{tag}”" in summaries.get(change, ""), f"Change {change} is not in the history")
        verified = installation.attempt("verify_index")
        check(verified.returncode == 0, f"verify_index: {verified.stdout}{verified.stderr}")
