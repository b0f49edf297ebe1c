"""Background jobs that are under way while a fault is dealt, driven through their pages as their owner would.

Each has `set_up`, before the server starts, then `start` before a fault and `finish` after it.
"""

import json
import re
import threading
import time
from functools import cached_property
from urllib.parse import urlencode

from benchmarks.calibre_server import make_library, serving
from tests.faults.traffic import BOOKS, YEARS, check, secret_of
from tests.support.calibre import Calibre
from tests.support.connections import get, post, signed_in
from tests.support.installation import eventually
from tests.support.language_model import LanguageModel, answer_to, books_in, says

PATIENCE = 300  # seconds
MOST_PRESSES = 5
CALIBRE_BOOKS = 40
GENRES = ["fantasy", "mystery", "romance"]
STORED_ANSWERS = """
import json
from library.journal.reads import read
from library.proposals.llm.answers import decided
print(json.dumps([[book, tag] for tag, (given, _) in read(decided).items() for book in given.tolist()]))
"""


class Job:
    def __init__(self, installation, traffic, choose):
        self.installation, self.traffic, self.choose = installation, traffic, choose
        self.rounds = self.under_way = self.stopped = 0

    @cached_property
    def session(self):
        return signed_in(self.installation)

    def page(self, address, pattern):
        """Waits until the page has the pattern, and returns the match."""

        def look():
            self.traffic.raise_failure()
            response = get(self.installation, address, self.session)
            check(response.status in (200, 503), f"{address} answered {response.status}")
            return re.search(pattern, response.read().decode()) or time.sleep(0.1)

        return eventually(look, PATIENCE)

    def press(self, address, action):
        """Returns the address that the button leads to."""

        def send():
            response = post(self.installation, address, urlencode({"action": action}).encode(), self.session)
            check(response.status in (302, 503), f"{address} answered {response.status}")
            return response.headers["Location"] or time.sleep(0.1)

        return eventually(send, PATIENCE)

    def see_through(self, address, ended, go_on):
        """Waits for the job's end. It may stop only because Redis was away, and is then told to go on."""
        for _ in range(MOST_PRESSES):
            problem = re.search(r'class="notice (?:warning|error)" role="\w+">(.*)', self.page(address, ended).string)
            check("A job failed" not in (log := self.installation.output.read_text()), log)
            if not problem:
                return
            check("Redis" in problem[1], f"{address} says: {problem[1]}")
            self.stopped += 1
            self.press(address, go_on)
        check(False, f"{address} goes on saying: {problem[1]}")


class Syncing(Job):
    """Changes tags on both sides and adds books to Calibre, and keeps count of what both must then have."""

    def set_up(self, stack):
        self.expected = {number: self._new_book(number) for number in range(1, CALIBRE_BOOKS + 1)}  # by Calibre's
        make_library(folder := self.installation.folder.with_name("Calibre"), list(self.expected.values()))
        self.calibre = Calibre(stack.enter_context(serving([folder], "--enable-local-write")), folder)
        self.installation.environment["BOOKTAGS_CALIBRE"] = self.calibre.address
        self.installation.run("sync_calibre", "--send")
        self.ours = None

    def start(self):
        self.rounds += 1
        self.ours = self.ours or self._our_books()
        # Calibre first: while nothing waits to be sent, a scheduled sync writes nothing that this could overwrite.
        for number in self.choose.sample(list(self.expected), 5):
            book = self.expected[number]
            book["tags"] = [*book["tags"][1:], f"from calibre {self.rounds}"]
            self.calibre.set(number, {"tags": book["tags"]})
        changed = self.choose.sample(list(self.expected), CALIBRE_BOOKS // 2)
        for _ in range(2):
            book = self._new_book(len(self.expected) + 1)
            self.expected[self.calibre.add(book)] = book
        self._retag_here(changed)
        self.press("/calibre/", "sync")
        # Every other fault comes while it sends, and the rest while it takes Calibre's changes.
        moment = f"of {len(changed)} books</p>" if self.rounds % 2 else "Progress"
        self.under_way += self.page("/calibre/", f"{moment}|Sync now")[0] == moment

    def finish(self):
        self.see_through("/calibre/", "Sync now", "sync")
        self._check()
        self.press("/calibre/", "sync")
        self.see_through("/calibre/", "Sync now", "sync")
        self._check()

    def _retag_here(self, numbers):
        new, old = f"from booktags {self.rounds}", ["calibre's own", f"from booktags {self.rounds - 1}"]
        ids = {book["title"]: book["id"] for book in self.ours}
        body = {"ids": [ids[self.expected[n]["title"]] for n in numbers], "add": [new, secret_of("owner")]}
        eventually(lambda: self.traffic.call("/api/books/retag", body | {"remove": old})[0] == 200, PATIENCE)
        for number in numbers:
            self.expected[number]["tags"] = [*(tag for tag in self.expected[number]["tags"] if tag not in old), new]

    def _check(self):
        self.ours = self._our_books()
        shared = [book | {"tags": set(book["tags"]) - {secret_of("owner")}} for book in self.ours]
        expected = sorted(map(self._compared, self.expected.values()))
        for side, books in (("Calibre", self.calibre.books().values()), ("Booktags", shared)):
            found = sorted(map(self._compared, books))
            check(len(found) == len(expected), f"After a sync, {side} has {len(found)} books, not {len(expected)}")
            for has, wanted in zip(found, expected, strict=True):
                check(has == wanted, f"After a sync, {side} has {has}, not {wanted}")

    def _our_books(self):
        def more():
            status, found = self.traffic.call(f"/api/books?q=title:volume&limit=500&offset={len(books)}")
            return status == 200 and found

        books = []
        while True:
            found = eventually(more, PATIENCE)
            books += found["items"]
            if len(books) >= found["count"]:
                return books

    @staticmethod
    def _new_book(number):
        names = {"title": f"Volume {number}", "authors": [f"Writer {number}"], "publisher": f"Press {number}"}
        return names | {"tags": ["first", "calibre's own"]}

    @staticmethod
    def _compared(book):
        return book["title"], book["authors"], book["publisher"], sorted(book["tags"])


class Asking(Job):
    """Asks the stand-in about one year's books. Each time that a book is asked about, it has another genre."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.expected, self.may_answer = {}, threading.Event()

    def set_up(self, stack):
        self.model = stack.enter_context(LanguageModel())
        stack.callback(self.may_answer.set)
        self.installation.environment |= self.model.environment

    def start(self):
        """Returns when the page has acknowledged the first reply. The others wait for `may_answer`, and come slowly."""
        self.rounds += 1
        share = self.rounds % len(YEARS)
        self.books = {
            n: GENRES[(n + self.rounds) % len(GENRES)] for n in range(1, BOOKS + 1) if n % len(YEARS) == share
        }
        self.model.tags_by_title = {f"Book {number}": genre for number, genre in self.books.items()}
        self.model.questions = []
        self.may_answer.clear()
        self.model.faults = [None] + [self._answer_slowly] * len(self.books)
        self.address = self.press(f"/proposals/ask/?q=year:{YEARS[share]}&again={10**9}", "ask")
        self.acknowledged = int(self.page(self.address, rf"(\d+) of {len(self.books)}\.")[1])
        self.under_way += 1

    def finish(self):
        self.model.faults = []
        self.see_through(self.address, "See the proposals", "go-on")
        asked = [book for question in self.model.questions for book, _ in books_in(question)]
        again = set(asked[: self.acknowledged]).intersection(asked[self.acknowledged :])
        check(not again, f"Acknowledged answers were lost, and the model was asked again about {sorted(again)}")
        self.expected |= self.books
        stored = json.loads(self.installation.run("shell", "-c", STORED_ANSWERS).splitlines()[-1])
        wrong = set(map(tuple, stored)) ^ set(self.expected.items())
        check(not wrong, f"These answers of the model are missing or wrong: {sorted(wrong)[:10]}")

    def _answer_slowly(self, request):
        answer = answer_to(self.model.questions[-1], self.model.tags_by_title)
        self.may_answer.wait(PATIENCE)
        time.sleep(0.5)
        says(answer)(request)
