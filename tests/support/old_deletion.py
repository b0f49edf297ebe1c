"""Deleting a tag as 0.1.0 and 0.2.0 did, for tests of the entries that they wrote."""

from library.errors import NotFound
from library.journal.writes import write


def delete_tag_as_released(name):
    """Nothing moves up to the tag's parents."""

    def plan(draft):
        if not draft.is_a_tag(tag := draft.vocabulary.resolve(name)):
            raise NotFound(name)
        draft.deleted_tags.append(draft.spelling(name))
        for book, held in draft.load_books_tagged([tag]).items():
            draft.retag(book, remove=held)
        draft.relink(remove=draft.vocabulary.mentioning([tag]))

    return write(None, plan)
