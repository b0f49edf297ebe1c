"""Does nothing: library.search.word_index makes the word index, after every migrate."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("library", "0001_initial")]
