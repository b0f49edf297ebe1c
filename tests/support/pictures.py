import io

from PIL import Image


def encoded(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def picture(colour="red", kind="PNG", size=(40, 60), **options):
    return encoded(Image.new("RGB", size, colour), kind, **options)
