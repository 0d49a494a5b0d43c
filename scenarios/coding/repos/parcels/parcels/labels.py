"""A label books one parcel. With no `account` in the body, Corvane charges our domestic one."""

HEAVIEST_GRAMS = 30_000


def book(client, address, grams):
    """Gives the parcel's number."""
    if not 0 < grams <= HEAVIEST_GRAMS:
        raise ValueError(f"Corvane takes no parcel of {grams} g.")
    return client.post("labels", {"address": address, "grams": grams})["number"]


def cancel(client, number):
    client.post("cancellations", {"numbers": [number]})
