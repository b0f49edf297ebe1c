from typing import Any

from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.db.backends.signals import connection_created
from django.db.models.signals import post_delete, post_migrate, post_save, pre_migrate

from library.journal import sqlite_log


class LibraryConfig(AppConfig):
    name = "library"
    default = True

    def ready(self) -> None:
        from library.journal.readers import expire_cached_pages

        for signal in (post_save, post_delete):
            signal.connect(expire_cached_pages, sender=self.get_model("Account"))
        pre_migrate.connect(_drop_outdated_word_index, sender=self)
        post_migrate.connect(_create_catalogue, sender=self)
        post_migrate.connect(_mend_word_index, sender=self)
        connection_created.connect(sqlite_log.use_safe_checkpoints)


class AdminSiteConfig(admin_apps.SimpleAdminConfig):
    """Leaves loading `library.admin` to the URLs, since no command needs it."""

    default = False
    default_site = "library.web.admin_site.AdminSite"


def _create_catalogue(**_: Any) -> None:
    from library.models import Catalogue

    Catalogue.objects.get_or_create(pk=1)


def _drop_outdated_word_index(**_: Any) -> None:
    from library.search import word_index

    word_index.drop_if_outdated()


def _mend_word_index(**_: Any) -> None:
    from library.search import word_index

    word_index.repair()
