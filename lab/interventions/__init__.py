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
from lab.interventions.prompt import Prompt
from lab.interventions.ranking import rank, similarity

__all__ = [
    "Excerpt",
    "Intervention",
    "OwnTools",
    "Prompt",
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
