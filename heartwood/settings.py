"""Django's settings, read from the environment. docs/settings.md lists every variable."""

import os
from datetime import timedelta
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
from csp.constants import NONE, SELF
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import lazy
from platformdirs import user_data_path

from heartwood import environment as env
from heartwood.datadir import last_served_url, read_or_create_key

# Lets classes such as ModelAdmin take type arguments at run time.
django_stubs_ext.monkeypatch()

# Both libraries report usage to their makers unless told otherwise before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

PACKAGE_DIR = Path(__file__).resolve().parent

# Storage

DATA_DIR = env.folder("HEARTWOOD_DATA_DIR", user_data_path("heartwood-server", appauthor=False))
KEY_DIR = env.folder("HEARTWOOD_KEY_DIR", DATA_DIR / "keys")
CHECKPOINT_DIR = env.folder("HEARTWOOD_CHECKPOINT_DIR", DATA_DIR / "checkpoints")

SQLITE_FILE = DATA_DIR / "heartwood.sqlite3"
DATABASE_POOL = env.count("HEARTWOOD_DATABASE_POOL", 20)
DATABASES = {
    "default": env.database("DATABASE_URL", sqlite_file=SQLITE_FILE, pool_size=DATABASE_POOL)
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Lazy, so that commands which need no installation create no key.
SECRET_KEY = lazy(cache(lambda: read_or_create_key(KEY_DIR / "secret.key")), str)()

# Memory

EMBEDDING_MODEL = env.text("HEARTWOOD_MODEL", "Xenova/all-MiniLM-L6-v2")
READER_MODEL = env.text("HEARTWOOD_READER", "cross-encoder/ms-marco-MiniLM-L6-v2")
RELEVANCE_FLOOR = env.fraction("HEARTWOOD_RELEVANCE_FLOOR")
INDEX_MEMORY_MB = env.count("HEARTWOOD_INDEX_MEMORY_MB", 256)
RETRIEVAL_AUDIT = env.switch("HEARTWOOD_RETRIEVAL_AUDIT", True)
CALLS_PER_MINUTE = env.count("HEARTWOOD_CALLS_PER_MINUTE", 60_000)

# The judge

TYPESAFE_API_KEY = env.text("TYPESAFE_API_KEY")
TYPESAFE_BASE_URL = env.url("TYPESAFE_BASE_URL", ("https", "http"), "https://api.typesafe.ai")
JUDGE_MODEL = env.text("HEARTWOOD_JUDGE_MODEL", "jev-1.14.0")
JUDGE_DEADLINE_MS = env.count("HEARTWOOD_JUDGE_DEADLINE_MS", 2000)
JUDGE_TRIAL_DEADLINE_MS = env.count("HEARTWOOD_JUDGE_TRIAL_DEADLINE_MS", 30_000)

# Serving

DEBUG = False
PUBLIC_URL = env.url(
    "HEARTWOOD_PUBLIC_URL", ("https", "http"), last_served_url(DATA_DIR) or "http://127.0.0.1:8000"
)
REQUEST_THREADS = env.count("HEARTWOOD_THREADS", 16)
METRICS_TOKEN = env.text("HEARTWOOD_METRICS_TOKEN")
TRUSTED_PROXIES = env.items("HEARTWOOD_TRUSTED_PROXIES") or ["127.0.0.1", "::1"]
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    urlsplit(PUBLIC_URL).hostname or "localhost",
    *env.items("HEARTWOOD_ALLOWED_HOSTS"),
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https:")
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
SILENCED_SYSTEM_CHECKS = [
    # These four follow from HEARTWOOD_PUBLIC_URL, and heartwood.W003 names that instead.
    *("security.W004", "security.W008", "security.W012", "security.W016"),
    # Whether HSTS covers subdomains, and is preloaded, is for the domain's owner to say.
    *("security.W005", "security.W021"),
    # It objects to http redirects, which memory/oauth/clients.py allows only on loopback.
    "oauth2_provider.W008",
]

INSTALLED_APPS = [
    "heartwood.apps.HeartwoodConfig",
    "audit",
    "judge",
    "memory",
    "heartwood.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "heartwood.sign_in.apps.AllauthAccountConfig",
    "allauth.socialaccount",
    "axes",
    "django_htmx",
    "oauth2_provider",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "heartwood.server.middleware.machine_routes",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "memory.oauth.popups.keep_opener",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "heartwood.urls"
TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Heartwood",
    "DESCRIPTION": "Governed memory for agents. Each tool is one POST with a JSON object.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "PREPROCESSING_HOOKS": ["memory.api.admin.schema.without_admin_routes"],
    "POSTPROCESSING_HOOKS": [],
}

# OAuth for /mcp

OAUTH_CLIENT_HOSTS = env.host_patterns("HEARTWOOD_OAUTH_CLIENT_HOSTS")
OAUTH2_PROVIDER = {
    "OAUTH2_BACKEND_CLASS": "memory.oauth.protocol.Backend",
    "OAUTH2_SERVER_CLASS": "memory.oauth.protocol.Server",
    "OAUTH2_VALIDATOR_CLASS": "memory.oauth.protocol.Validator",
    "ACCESS_TOKEN_GENERATOR": "memory.oauth.secrets.new_access_token",
    "REFRESH_TOKEN_GENERATOR": "memory.oauth.secrets.new_refresh_token",
    "CLIENT_SECRET_HASHER": "client_secret",
    # A browser may ask before it hands the code to another program.
    "AUTHORIZATION_CODE_EXPIRE_SECONDS": 300,
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 24 * 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor", "vscode", "vscode-insiders"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": [
        *("none", "client_secret_basic", "client_secret_post")
    ],
    "OAUTH2_PROTECTED_RESOURCE_NAME": "Heartwood",
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    "CIMD_ENABLED": bool(OAUTH_CLIENT_HOSTS),
    "CIMD_ALLOWED_HOSTS": OAUTH_CLIENT_HOSTS,
    "CIMD_METADATA_FETCHER": "memory.oauth.documents.Fetcher",
    "CIMD_REGISTRATION_PERMISSION_CLASSES": ["memory.oauth.documents.MayFetch"],
    "CIMD_MAX_CONCURRENT_FETCHES": 4,
    **{
        f"COMPLIANT_BCP_RFC9700_{rule}": True
        for rule in (
            *("IMPLICIT_GRANT", "PASSWORD_GRANT", "PKCE_METHOD", "AUTHZ_RESPONSE_ISS"),
            *("ACCESS_TOKEN_TRANSPORT", "TOKEN_STORAGE"),
        )
    },
}
# The library's defaults. A migration that refers to these models needs them spelled out.
OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"
OAUTH2_PROVIDER_GRANT_MODEL = "oauth2_provider.Grant"
PASSWORD_HASHERS = [*global_settings.PASSWORD_HASHERS, "memory.oauth.secrets.ClientSecretHasher"]

# The console

CONSOLE_URLS = ["heartwood.urls", "audit.urls", "judge.urls", "memory.urls"]
AUTH_USER_MODEL = "heartwood.User"
OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET = env.oidc_client("HEARTWOOD_OIDC")
PASSWORD_SIGN_IN = env.switch("HEARTWOOD_PASSWORD_SIGN_IN", True)
if not (PASSWORD_SIGN_IN or OIDC_ISSUER):
    raise ImproperlyConfigured("HEARTWOOD_PASSWORD_SIGN_IN=off needs HEARTWOOD_OIDC_ISSUER.")
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "heartwood.sign_in.backends.ProviderBackend",
    # Without it, the sessions that began with a password count no longer.
    *(["django.contrib.auth.backends.ModelBackend"] if PASSWORD_SIGN_IN else []),
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{validator}"}
    for validator in [
        "UserAttributeSimilarityValidator",
        "MinimumLengthValidator",
        "CommonPasswordValidator",
        "NumericPasswordValidator",
    ]
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
# A message may name a note, so it stays out of cookies.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# Failures count for a username and a network together, so a stranger locks out only themselves.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "next", "code", "key"]
AXES_USERNAME_CALLABLE = "heartwood.console.throttle.username"
AXES_CLIENT_IP_CALLABLE = "heartwood.console.throttle.client_address"
AXES_LOCKOUT_CALLABLE = "heartwood.console.throttle.locked_out"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A checkout keeps templates here. The wheel carries them inside this package.
        "DIRS": [PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "heartwood.console.signing_in.ways_to_sign_in",
            ],
            "libraries": {"whose": "memory.console.whose"},
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# Agents write the text that the console shows, so nothing inline or remote may run.
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

# Background work

REDIS_URL = env.redis_url("REDIS_URL")
# Celery would let these, set for some other application, override what follows.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{_name}", None)
CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_TASK_DEFAULT_QUEUE = "heartwood"
CELERY_TASK_IGNORE_RESULT = True
# Threads share one copy of the model, which runs without the GIL.
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = 8
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULE_FILENAME = str(DATA_DIR / "beat-schedule")
# With Celery's defaults, publishing to a silent Redis blocks for minutes.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "socket_timeout": 2,
    "socket_connect_timeout": 2,
    # A message is only a hint. Putting one back into a Redis that has just gone kills the worker.
    "ack_emulation": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text_free": {"()": "heartwood.logs.TextFreeFormatter"}},
    "filters": {"address_free": {"()": "heartwood.logs.AddressFreeFilter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "text_free"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        # Their warnings repeat the paths of 4xx replies, and a path may hold a one-time link.
        "axes": {"level": "ERROR"},
        "django.request": {"level": "ERROR", "filters": ["address_free"]},
        "django.security.csrf": {"level": "ERROR"},
        # Access logs, which `serve` does not keep, but `runserver` and a plain uvicorn would.
        "django.server": {"level": "CRITICAL"},
        "uvicorn.access": {"filters": ["address_free"]},
    },
}
