"""What a column's header says about it."""

import re
from functools import lru_cache

from library import fields, text

_PRIVATE = re.compile("priv(?:at|ad|e)|secret|confidential")
_NOTE = re.compile("not[aei]|comm?ent|kommentar|remar|memo|review|^private?$")
_PERSONAL = re.compile(
    "^my(?!st|th)|^(?:read|comments?|spoiler|pace|price|copies|fromwhere|circulation|bcid)$|read(?:count|ing|status)"
    "|timesread|dates?read|lastread|start|began|finish|completed|progress|rating$|review|owned|purchase|acquired"
    "|condition|recommended|lending|shelves|favou?rite|characters$|characterdevelopment|plotdriven"
    "|wishlist|upnext|loaned|borrow|statushidden|stoppeddate"
)
# By destination, best first.
_WORDS = {
    "title": "buchtitel, titre du livre, título del libro, tytuł, název, cím, titlu, tittel, otsikko, заглавие, "
    "наименование, название книги, назва, başlık, kitap adı, eser adı, τίτλος, 書名, 标题, 標題, 題名, 제목, 도서명, "
    "책 제목, 서명, כותר, כותרת, שם הספר, العنوان, عنوان",
    "authors": "creators, writers, co-author, co-authors, additional authors, other authors, autoren, autorin, "
    "autor(in), autor(en), verfasser, auteurs, autrice, écrivain, autores, autora, autor(es), autori, schrijver, "
    "autorzy, szerző, författare, forfatter, kirjailija, tekijä, авторы, yazar, yazarı, συγγραφέας, 著者名, 저자, "
    "작가, 지은이, מחבר, סופר, المؤلف, نویسنده",
    "surnames": "author last name, author surname, last name, surname, nachname, nom de l'auteur, nom auteur, "
    "apellido, apellidos, cognome, sobrenome, achternaam, nazwisko, efternamn, фамилия, soyadı",
    "first_names": "author first name, author forename, first name, forename, given name, vorname, prénom, "
    "prénom de l'auteur, prénom auteur, voornaam, imię, förnamn, имя",
    "tags": "tags, tag, keywords, labels, shelves, bookshelves, genres, genre, categories, category, schlagworte, "
    "schlagwörter, stichworte, themen, thema, kategorie, kategorien, mots-clés, étiquettes, thèmes, thème, catégorie, "
    "etiquetas, género, géneros, categoría, categorías, temas, genere, generi, etichette, trefwoorden, tagi, gatunek, "
    "kategoria, žánr, štítky, műfaj, taggar, kategori, nyckelord, теги, метки, жанр, жанры, категория, etiketler, "
    "etiket, tür, türü, ετικέτες, είδος, κατηγορία, 标签, 標籤, 分类, 分類, 类别, タグ, ジャンル, カテゴリ, 태그, "
    "장르, 분류, תגיות, ז'אנר, التصنيف, الوسوم",
    "isbn": "isbns, ean13, ean isbn13, upc isbn10",
    "year": "first publish year, first published, publish year, publish date, "
    "pub date, pub year, erscheinungsjahr, erschienen, date de publication, date de parution, "
    "année de publication, parution, año de publicación, fecha de publicación, anno, anno di pubblicazione, "
    "ano de publicação, jaar, jaar van uitgave, rok, rok wydania, rok vydání, år, utgivningsår, vuosi, год, "
    "год издания, рік, yıl, basım yılı, yayın yılı, έτος, 年, 年份, 出版年, 出版年份, 出版日期, 発行年, 출판년도, "
    "출판연도, 연도, 발행년, שנה",
    "rating": "my score, my ratings, sterne, wertung, "
    "meine bewertung, ma note, étoiles, évaluation, puntuación, valoración, "
    "calificación, estrellas, voto, valutazione, stelle, avaliação, estrelas, waardering, beoordeling, cijfer, ocena, "
    "moja ocena, hodnocení, betyg, оценка, моя оценка, рейтинг, puan, puanım, βαθμολογία, 评分, 評分, 我的评分, 評価, "
    "평점, 별점, דירוג, التقييم",
    "notes": "remarks, notiz, bemerkung, bemerkungen, anmerkungen, kommentar, commentaire, commentaires, remarques, "
    "notas, comentarios, observaciones, commenti, observações, notities, opmerkingen, uwagi, notatki, poznámky, "
    "anteckningar, заметки, примечание, примечания, комментарий, notlar, σημειώσεις, 备注, 備註, 笔记, メモ, 備考, "
    "메모, 비고, הערות",
    "added": "hinzugefügt, hinzugefügt am, date d'ajout, ajouté le, fecha de alta, añadido, aggiunto il, "
    "adicionado em, toegevoegd, data dodania, tillagd, дата добавления, eklenme tarihi, 添加日期, 登録日, 등록일",
    "series": "saga, collana, reeks, seria, cykl, серия, цикл, seri, 系列, 丛书, シリーズ, 시리즈",
    "publisher": "maison d'édition, casa editrice, editora, uitgever, uitgeverij, wydawnictwo, wydawca, "
    "nakladatelství, förlag, forlag, yayınevi, εκδότης, εκδόσεις, 출판사, הוצאה",
    "language": "langues, sprachen, idiomas, taal, język, jazyk, språk, dil, γλώσσα, 语言, 語言, 言語, 언어, שפה",
    "pages": "seitenzahl, nombre de pages, número de páginas, pagina's, bladzijden, strony, liczba stron, sidor, "
    "страниц, страницы, sayfa, sayfa sayısı, σελίδες, 页数, 頁數, ページ数, 쪽수, 페이지",
    "description": "inhalt, klappentext, zusammenfassung, sinopsis, descrizione, trama, descrição, sinopse, "
    "beschrijving, opis, beskrivning, описание, аннотация, açıklama, özet, 简介, 内容简介, あらすじ, 줄거리",
    "review": "avis, mon avis, recensione, resenha, recensie, recenzja, recension, отзыв, рецензия, yorum, 书评, "
    "短评, 感想, レビュー, 서평, 리뷰",
    "read": "date de lecture, lu le, fecha de lectura, data di lettura, letto il, data de leitura, lido em, "
    "gelezen op, data przeczytania, läst datum, дата прочтения, okuma tarihi, 阅读日期, 読了日, 완독일",
}
# These mean the first of their destinations that their values fit, and else the last.
_AMBIGUOUS = {
    "note, nota, not": ("rating", "notes"),
    "reading status, read status, status, shelf, bookshelf, lesestatus, regal, "
    "statut, étagère, estante, estantería, scaffale, "
    "plank, półka, hylla, статус, полка, durum, okuma durumu, raf, 状态, 狀態, 阅读状态, 読書状況, ステータス, 상태, "
    "독서 상태": ("status", "tags"),
    "read, finished, completed, gelesen, lu, leído, letto, lido, gelezen, przeczytane, läst, прочитано, okundu, "
    "přečteno, 已读, 読了, 완독": ("read", "status", "extra"),
    "état, estado, stato, stan": ("status", "extra"),
    "length, umfang": ("pages", "extra"),
    "band, tome, tomo, tom, deel, том, cilt, 巻": ("series_number", "extra"),
}
# These are the title only in a table that has no other, and is plainly about books.
_NAMES = "name, nom, nombre, nome, naam, nazwa, namn, ad, adı, 名称, 名前, 이름, buch, livre, libro, livro, boek, книга"
# These add nothing to a header such as "Author's full name", "Book genre" or "Título de la obra".
_FILLERS = (
    "book books s the of main primary full name names buch des livre du de d l la nom complet libro del obra nombre"
)
# As in "Genre 2", "Genre(s)", "Rating (1-10)", "Note /20" and "Score out of 100".
_ENDING = re.compile(r"\(s\)$|[ (\[]*(?:(?:[01] ?(?:-|–|to)|/|out of|of|sur|von|de|su|из) ?)?(?:\d{1,3}|%)[)\]]?$")


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """Reduces a header to what it is compared by: the same for "Date Added", "date_added" and "DATEADDED"."""
    return re.sub(r"""[\s_\-‐-―.,:;/()\[\]*?!'"\ufeff\u200b]""", "", text.plain(text.storable(name[:200])))


@lru_cache(maxsize=1024)
def is_private(header: str) -> bool:
    """Whether the column holds private notes, which only the importing account may see."""
    key = column_key(header).lstrip("#")
    return bool(_PRIVATE.search(key) and _NOTE.search(key))


@lru_cache(maxsize=1024)
def is_personal(header: str) -> bool:
    """Whether the column is about the file's owner, as "Read Count" is, rather than about the book."""
    key = column_key(header).lstrip("#")
    return bool(_PERSONAL.search(key)) and not key.startswith(("average", "avg"))


def shown(cell: str) -> str:
    """Puts a header or another cell on one line to be quoted. One that is too long is cut, and fails nothing."""
    return text.one_line(cell.strip()[: text.LONGEST_LINE])


def _meanings() -> dict[str, tuple[str, ...]]:
    of_fields = {each.name: each.headers or f"{each.name}, {each.label}" for each in fields.FIELDS}
    listed = [(words, (name,)) for name, words in [*of_fields.items(), *_WORDS.items()] if name != "extra"]
    return {column_key(word): meant for words, meant in [*listed, *_AMBIGUOUS.items()] for word in words.split(", ")}


_MEANINGS = _meanings()
_RANKS = {key: rank for rank, key in enumerate(_MEANINGS)}


@lru_cache(maxsize=1024)
def meanings(header: str) -> tuple[str, ...]:
    """The destinations that a header may stand for."""
    if found := _MEANINGS.get(column_key(header)):
        return found
    telling = [
        word for word in text.words(header[:200].replace("_", " ").replace("'", " ")) if word not in _FILLERS.split()
    ]
    if len(telling) == 1 and header.replace("'", "").replace("_", "").replace(" ", "").isalpha():
        found = _MEANINGS.get(column_key(telling[0]), ())
        return found if {"title", "authors", "tags", "rating", "publisher", "isbn"}.intersection(found) else ()
    found = _MEANINGS.get(column_key(_ENDING.sub("", header[:200].strip().lower())), ())
    # "Book 1" is no title, nor "Year 7" a year.
    return found if {"rating", "tags", "authors", "subjects", "isbn"}.intersection(found) else ()


def is_a_name(header: str) -> bool:
    """Whether the header is one such as "Name", which may or may not stand over titles."""
    return column_key(header) in map(column_key, _NAMES.split(", "))


def rank(header: str) -> int:
    """Orders the headers of one field, best first: ISBN13 comes before ISBN."""
    return _RANKS.get(column_key(header), len(_RANKS))
