import unittest

from menu import board


class Board(unittest.TestCase):
    def test_prices_have_two_decimals(self):
        self.assertEqual(board.price(605), "6.05")

    def test_every_dish_is_shown(self):
        for dish in board.load("dishes"):
            self.assertIn(dish["name"], board.render())
