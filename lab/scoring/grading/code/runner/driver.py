"""What the sandbox imports. There this folder is on the path; to a type checker it is a part of `lab`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .testing.judging import Driver
else:
    from testing.judging import Driver

__all__ = ["Driver"]
