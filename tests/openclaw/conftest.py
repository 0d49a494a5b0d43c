"""OpenClaw takes a gigabyte to install and many seconds to start, so its tests run only when asked for."""

import os

collect_ignore_glob = [] if os.environ.get("LAB_TEST_OPENCLAW") == "1" else ["test_*.py"]
