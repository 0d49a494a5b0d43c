import unittest
from datetime import date

from shelf import loans, members
from shelf.errors import Refused
from shelf.records import Library


class Lending(unittest.TestCase):
    def setUp(self):
        self.library = Library({"drill"})
        self.ada = members.join(self.library, "Ada", "ada@example.com")
        self.loan = loans.lend(self.library, "drill", self.ada, date(2026, 1, 1))

    def test_a_loan_is_overdue_after_two_weeks(self):
        self.assertEqual(loans.overdue(self.library, date(2026, 1, 15)), [])
        self.assertEqual(loans.overdue(self.library, date(2026, 1, 16)), [self.loan])

    def test_a_tool_is_lent_to_one_member_at_a_time(self):
        with self.assertRaises(Refused):
            loans.lend(self.library, "drill", self.ada, date(2026, 1, 2))
