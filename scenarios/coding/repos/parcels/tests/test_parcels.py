import unittest
from unittest.mock import Mock

from parcels import labels, tracking


class Parcels(unittest.TestCase):
    def test_booking_gives_the_number(self):
        client = Mock(post=Mock(return_value={"number": "P1"}))
        self.assertEqual(labels.book(client, "4 Mill Lane", 800), "P1")

    def test_a_heavy_parcel_is_refused(self):
        with self.assertRaises(ValueError):
            labels.book(Mock(), "4 Mill Lane", 31_000)

    def test_a_lost_parcel_is_finished(self):
        client = Mock(post=Mock(return_value={"statuses": {"P1": "lost"}}))
        self.assertTrue(tracking.is_finished(client, "P1"))
