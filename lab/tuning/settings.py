"""What a tuning is asked for, beside its study."""

from pydantic import BaseModel

from lab.tuning.target import Target


class Settings(BaseModel):
    setting: Target
    rounds: int
    samples: int
    """Seeds of each training and validation family."""
    seeds: int
    """Of each test family."""
    scenarios: dict[str, str]
    """Each family's hash."""
