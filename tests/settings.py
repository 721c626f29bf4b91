"""The product's settings, cut off from any real installation on this machine."""

import atexit
import os
import shutil
import tempfile

ON_POSTGRESQL = os.environ.get("TEST_DATABASE") == "postgresql"

for _name in list(os.environ):
    if _name.startswith(("HEARTWOOD_", "TYPESAFE_")) or _name in ("DATABASE_URL", "REDIS_URL"):
        del os.environ[_name]

_data_dir = tempfile.mkdtemp(prefix="heartwood-tests-")
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
os.environ["HEARTWOOD_DATA_DIR"] = _data_dir
# Nothing listens here, so no test can reach the real judge by default.
os.environ["TYPESAFE_BASE_URL"] = "http://127.0.0.1:9"
# scripts/test downloads the model beforehand.
os.environ["HF_HUB_OFFLINE"] = "1"
if ON_POSTGRESQL:
    # conftest.py starts a server and fills in its port.
    os.environ["DATABASE_URL"] = "postgresql://postgres@127.0.0.1:9/heartwood"

from heartwood.settings import *  # noqa: E402, F403
from heartwood.settings import DATABASES  # noqa: E402

# Else each new test client would scan every static file.
WHITENOISE_AUTOREFRESH = True

if not ON_POSTGRESQL:
    # A file, so that real servers and workers can share the tests' database.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data_dir}/test.sqlite3"}
