"""Opens any picture within limits, and turns it into a small cover. Pillow is imported only when there is one."""

import io
import struct
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Protocol, TypeVar

from library.errors import InvalidInput

if TYPE_CHECKING:
    from PIL.Image import Image

T = TypeVar("T")
COVER_SIZE = (400, 600)
FORMATS = ["JPEG", "PNG", "WEBP", "GIF"]
LARGEST_PICTURE = 40 * 2**20
# Each limit is about 200 MB. A camera's JPEG is decoded at a fraction of its size. Other pictures are in memory
# whole, up to twice, and a WebP four times.
MOST_PIXELS_IN_A_PHOTO = 110_000_000
MOST_PIXELS = 25_000_000
MOST_PIXELS_IN_A_WEBP = MOST_PIXELS // 2
LONGEST_SIDE = 30_000
# Pillow's readers raise all of these for damaged files.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError, struct.error)
_HEIC_MARKS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")

# One thread, so that a process holds one decoded picture at a time. With a lock, malloc would keep one for each thread.
_decoder = ThreadPoolExecutor(1, "pictures")
# Pillow warns of odd metadata, which is dropped, and of sizes, which are checked here.
warnings.filterwarnings("ignore", module=r"PIL\.")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def as_cover(file: Readable) -> bytes:
    """Re-encodes a picture small and upright, without its metadata. It is slow: never call it under the write lock."""
    return process(file, lambda image: _encoded(_small_and_upright(image)))


def in_grey(image: "Image") -> "Image":
    """The picture in 256 greys, with white for what is transparent."""
    from PIL import Image

    if image.mode == "I;16":  # Converting would clip all but the darkest greys to white.
        return image.point(lambda grey: grey / 256).convert("L")
    if not image.has_transparency_data:
        return image.convert("L")
    grey, painted = Image.new("L", image.size, "white"), image.convert("RGBA")
    grey.paste(painted, mask=painted)
    return grey


def process(file: Readable, work: Callable[["Image"], T]) -> T:
    """Gives what `work` makes of a picture. One that is damaged or beyond the limits is refused with InvalidInput."""
    result = _decoder.submit(_result_or_refusal, file, work).result()
    if isinstance(result, InvalidInput):
        raise result
    return result


def _result_or_refusal(file: Readable, work: Callable[["Image"], T]) -> T | InvalidInput:
    """Returns a new error in place of one that was raised, whose traceback would keep the picture in memory."""
    from PIL import Image

    try:
        return work(_opened(file))
    except InvalidInput as error:
        return InvalidInput(str(error))
    except Image.DecompressionBombError:
        return InvalidInput("The picture has far too many pixels: make it smaller.")
    except _DAMAGE:
        return InvalidInput("The file is not a JPEG, PNG, WebP or GIF picture, or is damaged.")


def _opened(file: Readable) -> "Image":
    from PIL import Image

    content = file.read(LARGEST_PICTURE + 1)
    if len(content) > LARGEST_PICTURE:
        raise InvalidInput(f"The picture is larger than {LARGEST_PICTURE >> 20} MB: make it smaller.")
    if content.startswith(_HEIC_MARKS, 4):
        raise InvalidInput(
            "The picture is in HEIC format, which Booktags cannot read: save it as a JPEG first. "
            "An iPhone takes JPEGs with Settings → Camera → Formats → Most Compatible."
        )
    image = Image.open(io.BytesIO(content), formats=FORMATS)
    _check_size(image)
    return image


def _check_size(image: "Image") -> None:
    """Refuses a picture, by its header alone, that would take too much memory."""
    is_a_photo = image.format in ("JPEG", "MPO") and not image.info.get("progressive")
    most, advice = MOST_PIXELS_IN_A_PHOTO if is_a_photo else MOST_PIXELS, "make it smaller"
    if image.format == "WEBP":
        most, advice = MOST_PIXELS_IN_A_WEBP, "make it smaller, or save it as a JPEG"
    if image.width * image.height > most or max(image.size) > LONGEST_SIDE:
        raise InvalidInput(f"The picture has too many pixels, at {image.width:,} by {image.height:,}: {advice}.")


def _small_and_upright(image: "Image") -> "Image":
    """Shrinks a picture, or the first frame of an animation, to fit a cover."""
    from PIL import ImageOps

    if image.mode == "I;16":
        image = in_grey(image)
    elif image.mode in ("1", "P", "LA") or "transparency" in image.info:  # The first two would shrink unsmoothed.
        with closing(image):  # Shrinking makes another copy, so the first one goes.
            image = image.convert("RGBA")
    image.thumbnail((max(COVER_SIZE),) * 2)
    image.load()  # A small picture has not been read yet, and its damage must not pass for the metadata's.
    with suppress(*_DAMAGE, AttributeError):  # It turns the picture before it rewrites the EXIF, which may be odd.
        ImageOps.exif_transpose(image, in_place=True)
    image.thumbnail(COVER_SIZE)
    return image


def _encoded(image: "Image") -> bytes:
    """Paints the picture in sRGB on a new white one, which has none of its metadata, and gives that as a JPEG."""
    from PIL import Image, ImageCms

    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):
            mode, srgb = "RGBA" if image.mode == "RGBA" else "RGB", ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode) or image
    painted = image.convert("RGBA")
    cover = Image.new("RGB", image.size, "white")
    cover.paste(painted, mask=painted)
    cover.save(encoded := io.BytesIO(), "JPEG", quality=80, optimize=True)
    return encoded.getvalue()
