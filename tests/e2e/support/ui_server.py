"""Runs `sonde ui` and speaks to it."""

import http.client
import json
import signal
import time
import urllib.parse


class UiServer:
    def __init__(self, sonde, *args, env=None):
        self.process = sonde.start("ui", *args, env=env)
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.stderr.read()
        parts = urllib.parse.urlsplit(self.address)
        self.port, self.prefix = parts.port, parts.path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        _, errors = self.process.communicate(timeout=60)
        assert self.process.returncode == 0, errors

    def send(self, method, path, body=None, headers=None, **query):
        """The connection, with the request sent. A relative path is below the API's root."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        path = path if path.startswith("/") else f"{self.prefix}api/{path}"
        connection.request(method, f"{path}?{urllib.parse.urlencode(query)}", body, headers or {})
        return connection

    def raw(self, *args, **options):
        connection = self.send(*args, **options)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def json(self, method, path, body=None, status=200, **query):
        response = self.raw(method, path, body, **query)
        assert response.status == status, response.body
        return json.loads(response.body)

    def get(self, path, **query):
        return self.json("GET", path, **query)

    def recorder_when(self, ready):
        deadline = time.monotonic() + 90
        while not ready(status := self.get("recorder")):
            assert time.monotonic() < deadline, status
            time.sleep(0.05)
        return status
