class Refused(Exception):
    """A request that the rules do not allow. The kiosk shows the message to the member."""

    def __init__(self, message, code=None):
        super().__init__(message)
        self.code = code
