from datetime import timedelta

from shelf.errors import Refused
from shelf.records import Loan

PERIOD = timedelta(days=14)


def lend(library, tool, member, today):
    if tool not in library.tools:
        raise Refused(f"We have no {tool}.")
    if any(loan.tool == tool for loan in library.loans):
        raise Refused(f"The {tool} is out.")
    loan = Loan(tool, member, today + PERIOD)
    library.loans.append(loan)
    return loan


def give_back(library, loan):
    library.loans.remove(loan)


def overdue(library, today):
    return [loan for loan in library.loans if loan.due < today]
