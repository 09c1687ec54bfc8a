"""Safe defaults, changed through the environment. docs/deployment.md lists the variables."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.http.request import split_domain_port

from vendler import environment as env
from vendler.data_folder import data_folder, secret_key, sqlite_file
from vendler.logs import route_for_path

DATA = data_folder()
SECRET_KEY = env.text("VENDLER_SECRET_KEY") or secret_key(DATA)
DEBUG = env.switch("VENDLER_DEBUG")

SITE_URL = env.origin("VENDLER_URL")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += env.text("VENDLER_ALLOWED_HOSTS").replace(",", " ").split()
if SITE_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(SITE_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
HTTPS = SITE_URL.startswith("https://")
# How many proxies add to X-Forwarded-For. Vendler does not speak TLS, so HTTPS implies one.
PROXIES = env.number("VENDLER_PROXIES", 1 if HTTPS else 0, int, least=0)
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains and browsers' preload lists binds other sites, which is not Vendler's to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "vendler",
    "frontend",
    "mturk",
    "prolific",
    "learning.classifiers",
    "learning.ontologies",
    "learning.prelabelling",
    "crowd",
    "qc.loop",
    "qc.agreement",
    "qc",
    "annotation",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "vendler.proxy.client_address",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "frontend.middleware.Guards",
    "frontend.resending.ActOnce",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "vendler.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "frontend.tags",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "frontend.forms.Renderer"
TIME_ZONE = "UTC"
USE_I18N = False

# Served from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

database = env.database("DATABASE_URL") or {"ENGINE": "django.db.backends.sqlite3", "NAME": sqlite_file(DATA)}
if "sqlite" in database["ENGINE"]:
    # A deferred transaction fails at once when it meets a writer; an immediate one waits its turn.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    database["OPTIONS"] = {"connect_timeout": 10, **database.get("OPTIONS", {})}
DATABASES = {"default": {**database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.url("REDIS_URL", "redis", "rediss", "redis+socket")
JOB_SENDER = "vendler.celery:send" if REDIS_URL else None
# Each has its own worker: for seconds of work, for passes over a whole study, and for models.
JOB_QUEUES = ("default", "bulk", "training")
JOB_TICK_SECONDS = env.number("VENDLER_TICK_SECONDS", 10, float, least=0.05)
# A running job whose worker is silent for this long is given to another.
JOB_SILENCE_SECONDS = env.number("VENDLER_SILENCE_SECONDS", 30, float, least=0.5)

MAX_UPLOAD_BYTES = env.number("VENDLER_MAX_UPLOAD_MB", 500, int, least=1) * 1024**2
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024**2
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

AUTH_USER_MODEL = "annotation.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_NAME = "vendler_session"
CSRF_COOKIE_NAME = "vendler_csrf"
SESSION_COOKIE_AGE = 60 * 24 * 3600
# By name and address together, so that one person's typing cannot lock out a whole lab.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_USERNAME_CALLABLE = "frontend.accounts.forms.counted_name"
# Left out of what is stored of a failed sign-in, besides the password.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "csrfmiddlewaretoken", "page_id", "next"]
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotation.api.auth.MemberToken",
        "crowd.auth.WorkerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["annotation.api.errors.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    # An error may echo a lone surrogate from the request, which UTF-8 cannot carry.
    "UNICODE_JSON": False,
    "DEFAULT_THROTTLE_CLASSES": ["annotation.api.auth.CallerRate"],
    "DEFAULT_THROTTLE_RATES": {"caller": env.rate("VENDLER_RATE", "400/s")},
    # REMOTE_ADDR is already the client's. See vendler.proxy.
    "NUM_PROXIES": 0,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotation.api.errors.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Vendler",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    # Choices stay with their fields, since several fields called `state` have different ones.
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": [route_for_path]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Refused requests are not logged: their paths may hold links' secrets.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
