"""Every setting that people can change comes from the environment; see docs/configuration.md."""

import gc
import os
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from django.http.request import split_domain_port

from booktags import data_folder, environment

# NumPy's matrices here are small, and its threads would only spin on the cores that other requests need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At its default of 700, the garbage collector takes a tenth of an import's time.
gc.set_threshold(50_000)

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = data_folder.prepare(
    Path(environment.text("BOOKTAGS_DATA_DIR") or platformdirs.user_data_dir("booktags")).expanduser()
)

DEBUG = environment.flag("BOOKTAGS_DEBUG")
SECRET_KEY = environment.text("BOOKTAGS_SECRET_KEY") or data_folder.secret_key(DATA_DIR)
PUBLIC_READING = environment.flag("BOOKTAGS_PUBLIC")
BACKUP_DIR = Path(environment.text("BOOKTAGS_BACKUP_DIR") or DATA_DIR / "backups").expanduser()
DAILY_BACKUPS = environment.flag("BOOKTAGS_DAILY_BACKUPS", default=True)
MODEL_DIR = Path(environment.text("BOOKTAGS_MODEL_DIR") or DATA_DIR / "model").expanduser()
WORKERS = environment.number("BOOKTAGS_WORKERS", 2)
OPENLIBRARY_URL = environment.service_url("BOOKTAGS_OPENLIBRARY_URL", "https://openlibrary.org")
COVERS_URL = environment.service_url("BOOKTAGS_COVERS_URL", "https://covers.openlibrary.org")
CONTACT = environment.text("BOOKTAGS_CONTACT")
LLM_URL, LLM_MODEL, LLM_KEY = environment.language_model()
CALIBRE, CALIBRE_USER, CALIBRE_PASSWORD = environment.calibre()
OIDC_URL, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET = environment.single_sign_on()
PUBLIC_URL = environment.public_url()
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *([split_domain_port(urlsplit(PUBLIC_URL).netloc)[0]] if PUBLIC_URL else []),
    *environment.text("BOOKTAGS_ALLOWED_HOSTS").replace(",", " ").split(),
]

DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

PRIVATE_REDIS = not environment.text("REDIS_URL")
CACHES = {
    # For other libraries, which expect any value to be pickled. That is safe only in the process's own memory.
    "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
    # Takes only bytes. The index uses its connection pool too.
    "pages": environment.redis_cache(DATA_DIR),
}

if PUBLIC_URL:
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    AXES_CLIENT_IP_CALLABLE = "library.web.access.address_behind_the_proxy"
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # These ask for HSTS on every subdomain and in browsers' built-in lists, which is not one app's to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "booktags",
    "library",
    "library.apps.AdminSiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
]
# The API's reference uses Ninja's templates and static files. As an installed app, every command would import it.
NINJA_DIR = Path(str(distribution("django-ninja").locate_file("ninja")))
STATICFILES_DIRS = [NINJA_DIR / "static"]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "library.web.middleware.CompressionMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "library.web.middleware.ReaderMiddleware",
    "library.web.middleware.UsageMiddleware",
    "library.web.middleware.AvailabilityMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "booktags.urls"

# The wheel carries templates/ inside this package; a checkout has it beside.
TEMPLATES_DIR = next(d for d in (PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates") if d.is_dir())
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "OPTIONS": {
            "environment": "library.templating.environment",
            "context_processors": ["library.web.frame.viewer", "django.contrib.messages.context_processors.messages"],
        },
    },
    # For the admin, the forms' widgets and the API's reference
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATES_DIR, NINJA_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
FORM_RENDERER = "library.web.forms.Renderer"
SESSION_ENGINE = "library.web.sessions"
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"
STORAGES = {"staticfiles": {"BACKEND": "booktags.static_files.Storage"}}
WHITENOISE_KEEP_ONLY_HASHED_FILES = WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "library.Account"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "browse"
CSRF_FAILURE_VIEW = "library.web.error_pages.stale_form"
# The edit form sends notes of up to 1 MB twice, percent-encoded.
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "library.web.access.name_to_lock_out"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_CALLABLE = "library.web.error_pages.locked_out"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
        "script-src": ["'self'", "'inline-speculation-rules'"],
    }
}

USE_I18N = False
# Django makes this the process's zone too, so date.today() follows it.
TIME_ZONE = environment.time_zone()

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "booktags.logs.SecretFreeFormatter",
            "fmt": "{asctime} {levelname} {name}: {message}",
            "style": "{",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # The visitor gets a page that names the setting to change.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        # Its warnings quote what was typed as a user name, which is sometimes a password.
        "axes": {"level": "ERROR"},
    },
}
