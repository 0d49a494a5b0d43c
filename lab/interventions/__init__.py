"""The public interface for interventions. `docs/interventions.md` is its manual."""

from lab.frameworks.own_tools import OwnTools, Write
from lab.interventions.corrections import Excerpt, with_corrections
from lab.interventions.interface import (
    Intervention,
    Record,
    Refuse,
    Reply,
    Request,
    SendBack,
    Session,
    Settings,
    ToolCall,
)
from lab.interventions.ranking import rank, similarity

__all__ = [
    "Excerpt",
    "Intervention",
    "OwnTools",
    "Record",
    "Refuse",
    "Reply",
    "Request",
    "SendBack",
    "Session",
    "Settings",
    "ToolCall",
    "Write",
    "rank",
    "similarity",
    "with_corrections",
]
