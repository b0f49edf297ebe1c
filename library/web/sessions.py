"""Django's sessions in SQL. Every request reads one, and building that query would cost more than running it."""

from typing import Any

from django.contrib.sessions.backends import db
from django.db import connection
from django.utils import timezone

from library import sql

_LIVE = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"


class SessionStore(db.SessionStore):  # Django signs each session with the name of this class.
    def load(self) -> dict[str, Any]:
        found = sql.rows(_LIVE, [self.session_key, connection.ops.adapt_datetimefield_value(timezone.now())])
        return self.decode(found[0][0]) if found else super().load()
