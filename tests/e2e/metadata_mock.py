"""A stand-in for EC2's instance metadata service, on loopback. Like IMDSv2, it wants a token."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "AQAEAbc-token=="
SPOT = "/latest/meta-data/spot/instance-action"
GROUP = "/latest/meta-data/autoscaling/target-lifecycle-state"


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body=""):
        self.server.seen.append((self.path, status))
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_PUT(self):
        asked = self.path == "/latest/api/token"
        if asked and self.headers["X-aws-ec2-metadata-token-ttl-seconds"]:
            self.reply(*self.server.answers.get(self.path, (200, TOKEN)))
        else:
            self.reply(400)

    def do_GET(self):
        if self.headers["X-aws-ec2-metadata-token"] == TOKEN:
            self.reply(*self.server.answers.get(self.path, (404, "Not Found")))
        else:
            self.reply(401)

    def log_message(self, *_):
        pass


class MetadataMock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = {GROUP: (200, "InService")}  # A status and a body, by path.
        self.seen = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
