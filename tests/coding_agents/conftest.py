"""The coding agents take hundreds of megabytes to install, so their tests run only when asked for."""

import os

collect_ignore_glob = [] if os.environ.get("LAB_TEST_CODING_AGENTS") == "1" else ["test_*.py"]
