import hashlib

from library.models import Cover


def store_cover(content: bytes) -> str:
    """Keeps a picture that has passed library.formats.images, and returns the value for a book's `cover`."""
    digest = hashlib.sha256(content).hexdigest()
    Cover.objects.bulk_create([Cover(digest, content)], ignore_conflicts=True)
    return digest
