"""Gives the framework's packages and the episode's date to a Python that the driver starts."""

import os
import site
import sys
import time

_before = len(sys.path)
site.addsitedir(os.environ["LAB_PACKAGES"])
# A source tree comes before the host's own packages, among which may be a release of it.
_hosts = next((at for at, folder in enumerate(sys.path) if folder in site.getsitepackages()), _before)
sys.path[_hosts:] = sys.path[_before:] + sys.path[_hosts:_before]

# It imports pytest where that is installed, which would take most of the time that Python needs to start.
sys.modules["pytest"] = None  # type: ignore[assignment]
import time_machine  # noqa: E402

del sys.modules["pytest"]

time_machine.travel(time.time() + float(os.environ["LAB_CLOCK_OFFSET"]), tick=True).start()
