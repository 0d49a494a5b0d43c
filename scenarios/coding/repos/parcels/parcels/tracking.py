def status(client, number):
    """One of booked, moving, delivered and lost."""
    return client.post("tracking", {"numbers": [number]})["statuses"][number]


def is_finished(client, number):
    return status(client, number) in {"delivered", "lost"}
