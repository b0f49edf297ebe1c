import gc
import io
import random
import struct
import zlib
from contextlib import suppress

import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from library.errors import InvalidInput
from library.fields.images import FORMATS, LARGEST_PICTURE, as_cover
from library.lookup.adding.barcodes import isbns_in
from tests.support.pictures import barcode_photo, encoded, picture

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.*")
RED, WHITE, GREY = (255, 0, 0), (255, 255, 255), (128, 128, 128)
LARGE = (1400, 2100)


def cover_of(content):
    return Image.open(io.BytesIO(as_cover(io.BytesIO(content))))


def exif_with(**tags):
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    return exif


def palette(size):
    image = Image.new("P", size)
    image.putpalette(RED)
    return image


def animation(size, kind):
    return picture("red", kind, size, save_all=True, append_images=[Image.new("RGB", size, "blue")])


def claiming(width, height, kind="PNG", **options):
    """A tiny file whose header claims this size."""
    content = bytearray(picture(kind=kind, **options))
    if kind == "PNG":
        content[16:24] = struct.pack(">II", width, height)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    else:
        start = content.index(b"\xff\xc2" if options else b"\xff\xc0") + 5
        content[start : start + 4] = struct.pack(">HH", height, width)
    return bytes(content)


ODD = {
    "CMYK": (lambda size: encoded(Image.new("CMYK", size, (0, 255, 255, 0)), "JPEG"), RED),
    "progressive": (lambda size: picture("red", "JPEG", size, progressive=True), RED),
    "16-bit": (lambda size: encoded(Image.new("I;16", size, 2**15)), GREY),
    "16-bit with a clear shade": (lambda size: encoded(Image.new("I;16", size, 2**15), transparency=300), GREY),
    "1-bit": (lambda size: encoded(Image.new("1", size, 1)), WHITE),
    "palette": (lambda size: encoded(palette(size)), RED),
    "clear palette": (lambda size: encoded(palette(size), "GIF", transparency=0), WHITE),
    "clear colour": (lambda size: picture("red", "PNG", size, transparency=RED), WHITE),
    "clear grey": (lambda size: encoded(Image.new("LA", size)), WHITE),
    "clear WebP": (lambda size: encoded(Image.new("RGBA", size), "WEBP"), WHITE),
    "bad profile": (lambda size: picture("red", "JPEG", size, icc_profile=b"nonsense"), RED),
    "bad EXIF": (lambda size: picture("red", "PNG", size, exif=b"Exif\0\0nonsense"), RED),
    **{f"animated {kind}": (lambda size, k=kind: animation(size, k), RED) for kind in ("GIF", "PNG", "WEBP", "MPO")},
}


@pytest.mark.parametrize(("size", "result"), [((40, 60), (40, 60)), (LARGE, (400, 600))])
@pytest.mark.parametrize("name", ODD)
def test_an_odd_picture_keeps_its_colour_and_shape(name, size, result):
    make, colour = ODD[name]
    cover = cover_of(make(size))
    assert (cover.format, cover.mode, cover.size) == ("JPEG", "RGB", result)
    assert cover.getpixel((20, 20)) == pytest.approx(colour, abs=4)


def test_a_dithered_scan_is_smoothed_as_it_shrinks():
    darkest, lightest = cover_of(encoded(Image.new("L", LARGE, 128).convert("1"))).convert("L").getextrema()
    assert 100 < darkest <= lightest < 156


def test_colours_follow_the_pictures_profile():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    assert cover_of(picture("blue", icc_profile=swapped)).getpixel((20, 20)) == pytest.approx(RED, abs=4)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_photo_taken_sideways_is_upright_and_loses_all_its_metadata(kind):
    photo = Image.new("RGB", LARGE[::-1], "white")
    photo.paste("red", (0, 0, 500, LARGE[0]))
    exif = exif_with(Orientation=6, Artist="secret")
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({ExifTags.GPS.GPSLatitude: (51.0, 30.0, 2.0)})
    (words := PngImagePlugin.PngInfo()).add_text("comment", "secret")
    content = encoded(photo, kind, exif=exif, xmp=b"secret", comment="secret", pnginfo=words) + b"secret"
    assert Image.open(io.BytesIO(content)).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    cover = cover_of(content)
    assert (cover.size, [name for name, _ in cover.applist], dict(cover.getexif())) == ((400, 600), ["APP0"], {})
    assert cover.getpixel((200, 20)) == pytest.approx(RED, abs=4)
    assert b"secret" not in as_cover(io.BytesIO(content))


REFUSED = {
    "empty": (lambda: b"", "not a JPEG"),
    "SVG": (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not a JPEG"),
    "TIFF": (lambda: picture(kind="TIFF"), "not a JPEG"),
    "HEIC": (lambda: b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC format"),
    "long file": (lambda: picture() + bytes(LARGEST_PICTURE), "larger than 40 MB"),
    "large": (lambda: claiming(6000, 6000), "6,000 by 6,000"),
    "large WebP": (lambda: encoded(Image.new("RGB", (4000, 6000)), "WEBP", method=0), "6,000: .* save it as a JPEG"),
    "thin": (lambda: claiming(1, 20_000_000), "too many pixels"),
    "bomb": (lambda: claiming(100_000, 100_000), "too many pixels"),
    "large photo": (lambda: claiming(12_000, 12_000, "JPEG"), "too many pixels"),
    "large progressive": (lambda: claiming(6000, 6000, "JPEG", progressive=True), "too many pixels"),
    **{
        f"half a {kind}": (lambda k=kind: encoded(Image.effect_noise((99, 99), 50), k)[:2000], "damaged")
        for kind in FORMATS
    },
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_a_cover_is_refused_with_the_reason(name):
    make, reason = REFUSED[name]
    with pytest.raises(InvalidInput, match=reason):
        cover_of(make())


@pytest.mark.parametrize(
    ("read", "make"),
    [
        (isbns_in, picture),
        (isbns_in, lambda: barcode_photo("4006381333931")),
        (as_cover, lambda: encoded(Image.effect_noise((99, 99), 50))[:2000]),
        (as_cover, lambda: claiming(6000, 6000)),
    ],
    ids=["no barcode", "no ISBN", "damaged", "too large"],
)
def test_a_refusal_keeps_no_picture_in_memory(read, make):
    def pictures():
        return sum(issubclass(type(each), Image.Image) for each in gc.get_objects())

    file = io.BytesIO(make())
    gc.collect()
    before = pictures()
    with pytest.raises(InvalidInput) as refusal:  # which holds the error, as a page's context does
        read(file)
    assert pictures() == before, refusal


@pytest.mark.parametrize("kind", FORMATS)
def test_damage_anywhere_gives_a_cover_or_a_plain_refusal(kind):
    whole, dice = picture(kind=kind, exif=exif_with(Orientation=6, Make="A maker", XResolution=72)), random.Random(1)
    formats = set()
    for _ in range(300):
        content = bytearray(whole)
        content[dice.randrange(len(content))] = dice.randrange(16)
        with suppress(InvalidInput):
            formats.add(cover_of(content).format)
    assert formats <= {"JPEG"}
