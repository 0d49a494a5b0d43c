from dataclasses import dataclass, field
from datetime import date


@dataclass
class Member:
    name: str
    email: str


@dataclass
class Loan:
    tool: str
    member: Member
    due: date


@dataclass
class Library:
    tools: set[str] = field(default_factory=set)
    members: list[Member] = field(default_factory=list)
    loans: list[Loan] = field(default_factory=list)
