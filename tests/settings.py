"""The product's settings in a scratch data folder. VENDLER_TEST_DATABASE=postgresql switches the database."""

import atexit
import os
import shutil
import tempfile

OURS = ("VENDLER_", "AWS_", "MTURK_", "OPENAI_", "PROLIFIC_")
for name in [name for name in os.environ if name.startswith(OURS)]:
    if not name.startswith("VENDLER_TEST_"):
        del os.environ[name]
os.environ.update(
    VENDLER_DATA=tempfile.mkdtemp(prefix="vendler-test-"),
    # The fixture that starts PostgreSQL fills in its port.
    DATABASE_URL="postgresql://vendler@127.0.0.1:1/postgres"
    if os.environ.get("VENDLER_TEST_DATABASE") == "postgresql"
    else "",
    REDIS_URL="",
    AWS_EC2_METADATA_DISABLED="true",
    # Playwright keeps an event loop in the main thread, which Django would take for async code.
    DJANGO_ALLOW_ASYNC_UNSAFE="true",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    # Tests speak no TLS, and httpx would read every trusted certificate for each client that it makes.
    SSL_CERT_FILE="",
    SSL_CERT_DIR=os.devnull,
)
atexit.register(shutil.rmtree, os.environ["VENDLER_DATA"], ignore_errors=True)

from vendler.settings import *  # noqa: E402, F403
from vendler.settings import DATA, DATABASES  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0
if not os.environ["DATABASE_URL"]:
    # A file, as in real use, so that threads and processes share it.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Spares each test client a scan of the static folders.
WHITENOISE_AUTOREFRESH = True
