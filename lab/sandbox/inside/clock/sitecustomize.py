"""Gives the episode's date to a Python that the driver starts."""

import os
import site
import time

site.addsitedir(os.environ["LAB_PACKAGES"])

import time_machine

time_machine.travel(time.time() + float(os.environ["LAB_CLOCK_OFFSET"]), tick=True).start()
