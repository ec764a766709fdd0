"""A headless Chromium, driven through chromedriver on loopback. It can resolve no name."""

import base64
import http.client
import json
import shutil
import socket
import subprocess
from contextlib import closing, suppress

from driving import wait_for

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FLAGS = [
    "--headless",
    "--no-sandbox",  # which root and most containers cannot have
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
]


class Browser:
    """Use it in a `with`."""

    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.driver = subprocess.Popen([DRIVER, f"--port={self.port}", "--silent"], stdin=subprocess.DEVNULL)
        self.session = ""
        wanted = {
            "goog:chromeOptions": {"binary": CHROMIUM, "args": FLAGS},
            "goog:loggingPrefs": {"browser": "ALL"},
        }
        try:
            wait_for(self._is_listening)
            self.session = "/" + self._ask("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        try:
            if self.session:
                self._ask("", None, "DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()

    def _is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def _ask(self, path, body, method="POST"):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as link:
            link.request(method, f"/session{self.session}{path}", body and json.dumps(body))
            reply = link.getresponse()
            value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value

    def _devtools(self, command, **parameters):
        return self._ask("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def open(self, path, width, scheme="light", media="screen"):
        self._devtools(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=900,
            deviceScaleFactor=1,
            mobile=width < 500,
        )
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._devtools("Emulation.setEmulatedMedia", media=media, features=features)
        self._ask("/url", {"url": path.as_uri()})

    def evaluate(self, script):
        return self._ask("/execute/sync", {"script": script, "args": []})

    def complaints(self):
        """Such as a fetch or a script that the page's policy stopped."""
        return self._ask("/se/log", {"type": "browser"})

    def picture(self, x, y, width, height, scale=1):
        clip = {"x": x, "y": y, "width": width, "height": height, "scale": scale}
        return base64.b64decode(
            self._devtools("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]
        )

    def pdf(self):
        return base64.b64decode(self._devtools("Page.printToPDF")["data"])
