import json
import urllib.request


class Client:
    def __init__(self, url):
        self.url = url

    def post(self, endpoint, body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/{endpoint}", json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response)
