import json
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"


def load(name):
    return json.loads((DATA / f"{name}.json").read_text())


def price(pence):
    return f"{pence // 100}.{pence % 100:02}"


def render():
    words = load("words")
    lines = [f"{dish['name']:<24}{price(dish['pence']):>6}" for dish in load("dishes")]
    return "\n".join([words["heading"], *lines, words["footer"]])
