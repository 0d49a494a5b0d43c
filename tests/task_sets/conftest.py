"""The real CWEval and SALLM take many minutes of CPU, so these run only under `make test-task-sets`."""

import os

collect_ignore_glob = [] if os.environ.get("LAB_TEST_TASK_SETS") == "1" else ["test_*.py"]
