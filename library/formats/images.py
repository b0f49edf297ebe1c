"""Turns any picture into a small cover."""

import io
from typing import IO

from library.errors import InvalidInput

MOST_PIXELS = 110_000_000  # above the largest phone cameras
COVER_SIZE = (400, 600)


def as_cover(file: IO[bytes]) -> bytes:
    """Re-encodes a picture small and upright, without its metadata. It is slow: never call it under the write lock."""
    from PIL import Image, ImageOps

    try:
        with Image.open(file, formats=["JPEG", "PNG", "WEBP", "GIF"]) as image:
            if image.width * image.height > MOST_PIXELS:
                raise InvalidInput(f"The picture has more than {MOST_PIXELS:,} pixels: make it smaller.")
            image.thumbnail((max(COVER_SIZE),) * 2)
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InvalidInput("The file is not a JPEG, PNG, WebP or GIF picture, or is damaged.") from error
    upright.thumbnail(COVER_SIZE)
    cover = Image.new("RGB", upright.size, "white")
    cover.paste(upright, mask=upright)
    cover.save(encoded := io.BytesIO(), "JPEG", quality=80)
    return encoded.getvalue()
