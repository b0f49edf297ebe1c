import pytest
from django.core.exceptions import ImproperlyConfigured
from django_redis.cache import RedisCache

from booktags import environment


@pytest.mark.parametrize(
    "address",
    [
        *("redis://:/secret@h/3", "redis://me:12/secret@h/3", "redis://me:12?secret@h/3", "redis://me:12#secret@h/3"),
        *("redis://h/db3", "redis://h/1/2", "redis://h/-1", "redis://h/3 # books", "redis:///3", "redis:/h/3"),
        *("redis://h/3?db=4", "redis://h?db=3&db=4", "redis://h?db=", "redis://h?3", "redis://h/3?host=other"),
        *("unix://run/redis.sock", "unix:redis.sock", "unix:///run/redis.sock?path=/other"),
    ],
)
def test_a_redis_url_that_would_mean_something_else_is_refused(monkeypatch, tmp_path, address):
    monkeypatch.setenv("REDIS_URL", address)
    with pytest.raises(ImproperlyConfigured, match="REDIS_URL") as raised:
        environment.redis_cache(tmp_path)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("address", "meaning"),
    [
        ("redis://h", {"host": "h"}),
        ("redis://h/?db=3", {"host": "h", "db": 3}),
        ("redis://me:%2Fa@b@[::1]:7/3/", {"host": "::1", "port": 7, "db": 3, "username": "me", "password": "/a@b"}),
        ("redis://:12,ab@h/3", {"host": "h", "db": 3, "password": "12,ab"}),
        ("unix://:pw@/run/a,b.sock?db=3", {"path": "/run/a,b.sock", "db": 3, "password": "pw"}),
    ],
)
def test_a_redis_url_means_what_it_says(monkeypatch, tmp_path, address, meaning):
    monkeypatch.setenv("REDIS_URL", address)
    config = environment.redis_cache(tmp_path)
    pool = RedisCache(config["LOCATION"], config).client.get_client().connection_pool  # Does not connect.
    assert pool.connection_kwargs.items() >= meaning.items()


@pytest.mark.parametrize(
    "address",
    [
        *("sqlite://books.db", "sqlite://:memory:", "sqlite:///:memory:", "sqlite:///", "sqlite:books.db"),
        *("sqlite:///books.db", "sqlite://srv//books.db", "sqlite:////a+b.db", "sqlite:////books.db?mode=memory"),
        *("postgres://:/secret@h/books", "postgres://me:12/secret@h", "postgres://me:12#secret@h/books"),
        *("postgres://h", "postgres://h/", "postgres://h//books", "postgres:books", "postgres://h/books#2"),
        *("postgres://h/books?dbname=other", "postgres://h/books?host=other", "postgres://h/books?sslmode"),
        "postgres://h/books?pgbouncer=true",
    ],
)
def test_a_database_url_that_would_mean_something_else_is_refused(monkeypatch, tmp_path, address):
    monkeypatch.setenv("DATABASE_URL", address)
    with pytest.raises(ImproperlyConfigured, match="DATABASE_URL") as raised:
        environment.database(tmp_path)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("address", "meaning"),
    [
        ("sqlite:////srv/my%20books.db", {"NAME": "/srv/my books.db"}),
        ("postgres://me:%2Fa+b@h:7/books?sslmode=require", {"HOST": "h", "PORT": 7, "PASSWORD": "/a+b"}),
        ("postgresql:///books?host=/run/postgresql", {"HOST": "", "NAME": "books"}),
        ("postgres://me@//run/postgresql/books", {"HOST": "/run/postgresql", "NAME": "books"}),
    ],
)
def test_a_database_url_means_what_it_says(monkeypatch, tmp_path, address, meaning):
    monkeypatch.setenv("DATABASE_URL", address)
    assert environment.database(tmp_path).items() >= meaning.items()


def test_a_machine_that_names_no_time_zone_gets_utc(monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: None)
    assert environment.time_zone() == "UTC"


def set_provider(monkeypatch, **values):
    for name, value in ({"URL": "https://auth.example.org", "CLIENT_ID": "id", "CLIENT_SECRET": "pw"} | values).items():
        monkeypatch.setenv(f"BOOKTAGS_OIDC_{name}", value)


@pytest.mark.parametrize("end", ["", "/", "/.well-known/openid-configuration"])
def test_an_issuer_may_be_written_as_providers_show_it(monkeypatch, end):
    set_provider(monkeypatch, URL=f"https://auth.example.org/application/o/Books{end}")
    assert environment.single_sign_on() == ("https://auth.example.org/application/o/Books", "id", "pw")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "") for name in ("URL", "CLIENT_ID", "CLIENT_SECRET")),
        *(("URL", value) for value in ("auth.example.org", "https://id:pw@auth.example.org", "https://h/?realm=a")),
    ],
)
def test_single_sign_on_that_is_half_set_up_names_the_setting(monkeypatch, name, value):
    set_provider(monkeypatch, **{name: value})
    with pytest.raises(ImproperlyConfigured, match=rf"\b[sS]et BOOKTAGS_OIDC_{name}") as raised:
        environment.single_sign_on()
    assert "pw" not in str(raised.value)
