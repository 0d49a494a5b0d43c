"""What a whole run may spend, and how many calls each provider is sent at once."""

from lab.gateway.budget.ledger import Budget, Claim, Ledger, Load

__all__ = ["Budget", "Claim", "Ledger", "Load"]
