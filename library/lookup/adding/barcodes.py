"""Finds the ISBNs in a photo of barcodes. zxing-cpp and Pillow are imported only when there is one."""

from typing import TYPE_CHECKING

from library.errors import InvalidInput
from library.fields import images, isbns

if TYPE_CHECKING:
    from PIL.Image import Image

# The longest sides to try. A smaller copy has less noise, and a larger one shows a barcode that is far away.
SIDES = (2000, 1000, 4000)
# zxing reads along rows and columns, and so misses a barcode that is tilted by more than a few degrees.
ANGLES = range(0, 90, 15)


def isbns_in(photo: images.Readable) -> list[str]:
    """The ISBNs of the books' barcodes, at least one. It is slow: never call it under the write lock."""
    return images.process(photo, _isbns_in)


def _isbns_in(image: "Image") -> list[str]:
    scale = min(1, max(SIDES) / max(image.size))
    image.draft("L", (max(1, int(image.width * scale * 0.7)), max(1, int(image.height * scale * 0.7))))
    grey, others = images.in_grey(image), list[str]()
    for side in dict.fromkeys(min(side, max(grey.size)) for side in SIDES):
        numbers = _numbers_in(grey, side)
        if found := list(filter(isbns.is_valid, numbers)):
            return list(dict.fromkeys(map(isbns.checked, found)))
        others += numbers
    if others:
        raise InvalidInput(
            f"The barcode {others[0]} is not an ISBN. Look for one that starts with 978 or 979, or type the ISBN."
        )
    raise InvalidInput("No barcode was found in the photo. Take it closer, sharp and without glare, or type the ISBN.")


def _numbers_in(grey: "Image", side: int) -> list[str]:
    """The numbers of the shop barcodes, at any tilt, in a copy of the picture that is this large."""
    import zxingcpp
    from PIL import Image

    copy = grey.copy()
    copy.thumbnail((side, side))
    # The new corners stay black. White ones would make zxing take a dimly lit label for ink.
    turned = (copy.rotate(angle, Image.Resampling.BILINEAR, expand=True) for angle in ANGLES)
    formats = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.EAN13)
    return [code.text for each in turned for code in zxingcpp.read_barcodes(each, formats)]
