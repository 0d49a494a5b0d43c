"""These adapters take long to install or to start, so their tests run only when asked for."""

import os

collect_ignore_glob = [] if os.environ.get("LAB_TEST_MEMORIES") == "1" else ["test_*.py"]
