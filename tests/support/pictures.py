import io

import numpy as np
import zxingcpp
from PIL import Image, ImageFilter, ImageOps


def encoded(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def picture(colour="red", kind="PNG", size=(40, 60), **options):
    return encoded(Image.new("RGB", size, colour), kind, **options)


def barcode_photo(*numbers, tilt=12, size=(1600, 1200), bar=4):
    """A JPEG of EAN-13 barcodes on a book's back: tilted, unevenly lit, a little blurred and noisy."""
    photo = Image.new("L", size, 150)
    for place, number in enumerate(numbers, 1):
        code = zxingcpp.create_barcode(number, zxingcpp.BarcodeFormat.EAN13)
        label = ImageOps.expand(Image.fromarray(np.array(code.to_image(scale=bar))), 3 * bar, 255)
        label = label.rotate(tilt, Image.Resampling.BICUBIC, expand=True, fillcolor=150)
        photo.paste(label, (size[0] * place // (len(numbers) + 1) - label.width // 2, (size[1] - label.height) // 2))
    greys = np.array(photo.filter(ImageFilter.GaussianBlur(bar / 4))) * np.linspace(0.55, 0.8, size[0]) + 30
    greys += np.random.default_rng(0).normal(0, 10, greys.shape)
    return encoded(Image.fromarray(greys.clip(0, 255).astype("uint8")).convert("RGB"), "JPEG", quality=75)
