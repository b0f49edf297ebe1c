"""Reading statuses as other apps and people word them."""

import re

from library import tags
from library.formats.headers import column_key

# Only words that can mean nothing else: "Wishlist", "Owned" and "Lent out" say nothing about reading.
_WORDINGS = {
    "to-read": "want to read, to be read, tbr, plan to read, planned, for later, unread, not read, not started, "
    "not begun, à lire, pile à lire, non lu, ungelesen, zu lesen, will ich lesen, möchte ich lesen, "
    "noch nicht gelesen, por leer, pendiente, para leer, quiero leer, sin leer, no leído, da leggere, non letto, "
    "quero ler, para ler, por ler, vou ler, não lido, te lezen, wil ik lezen, ongelezen, chcę przeczytać, "
    "do przeczytania, nieprzeczytane, vill läsa, att läsa, oläst, okunacak, okuyacağım, хочу прочитать, в планах, "
    "не прочитано, 想读, 想讀, 未读, 未讀, 読みたい, 未読, 積読, 읽고 싶은, 읽고 싶은 책, 읽을 예정",
    "currently-reading": "reading, now reading, reading now, in progress, started, rereading, en cours, "
    "en cours de lecture, en train de lire, lese ich, lese ich gerade, lese gerade, am lesen, leyendo, "
    "leyendo actualmente, in lettura, sto leggendo, lendo, a ler, aan het lezen, czytam, teraz czytam, läser, "
    "okuyorum, okunuyor, читаю, читаю сейчас, 在读, 在讀, 読書中, 読んでる, 읽는 중",
    "read": "finished, finished reading, completed, done, have read, already read, read but unowned, lu, lue, lus, "
    "déjà lu, terminé, gelesen, ausgelesen, beendet, leído, leída, leídos, terminado, letto, letti, finito, "
    "lido, lidos, gelezen, uitgelezen, przeczytane, przeczytana, přečteno, läst, utläst, okudum, okundu, "
    "прочитано, прочитана, прочитал, прочитала, 读过, 讀過, 已读, 已讀, 読了, 既読, 読み終わった, 읽음, 완독",
    "did-not-finish": "dnf, didn't finish, didn’t finish, abandoned, dropped, gave up, stopped reading, abandonné, "
    "abandonnés, abgebrochen, abandonado, abbandonato, abandonei, niet uitgelezen, porzucone, avbruten, "
    "yarım bıraktım, брошено, не дочитал, не дочитала, 弃读, 棄讀",
    "paused": "on hold, en pause, pausiert, en pausa, pausado, in pausa, gepauzeerd, wstrzymane, pausad, отложено, "
    "搁置, 擱置",
}
_STATUS_BY_KEY = {
    column_key(wording): status for status in tags.STATUSES for wording in (status, *_WORDINGS[status].split(", "))
}
_PICTURES = re.compile(r"^(?:(?![❌❎✗✘🚫])\W)+")  # A cross may deny the word.
# Which one counts, where a book is tagged with several.
PRECEDENCE = ("read", "did-not-finish", "paused", "currently-reading", "to-read")


def meant_by(wording: str) -> str:
    """The status that a status column's text stands for, with or without an emoji before it, or nothing."""
    return _STATUS_BY_KEY.get(_PICTURES.sub("", column_key(wording)), "")
