import unittest

from meters import parsing, store


class Loading(unittest.TestCase):
    def test_a_day_that_is_sent_again_counts_once(self):
        db = store.connect()
        self.addCleanup(db.close)
        lines = ["meter,day,litres", "M1,2026-01-01,310", "M1,2026-01-02,280", "M1,2026-01-02,290"]
        store.add(db, parsing.parse(lines))
        self.assertEqual(store.total(db, "M1"), 600)
