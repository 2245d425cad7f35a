"""Runs the compiled programs of maven/ through the real clients, against a stub on loopback."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.sdk_harness import CONVERSE_RESPONSE, ENVIRONMENT, RESPONSE, Request

PROGRAMS = Path(__file__).parent / "maven" / "programs"
EXAMPLE = Path(__file__).parents[2] / "examples" / "bedrock_kotlin"
JAVA = shutil.which("java")
needs_maven = pytest.mark.skipif(
    not (JAVA and (PROGRAMS / "target" / "classpath").exists()),
    reason="needs a JDK and Maven, and `mvn -f tests/jvm/maven` to compile the programs",
)

_USAGE = {"input_tokens": 1, "output_tokens": 1, "prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
_REPLY = {**RESPONSE, "model": "stub", "stop_reason": "end_turn", "usage": _USAGE}
_CONVERSE_REPLY = {**CONVERSE_RESPONSE, "stopReason": "end_turn"}


def sent_by(classes):
    """For each class, the requests of two calls with different questions."""
    requests = []

    class Stub(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            requests.append(Request(self.path, json.loads(self.body())))
            reply = json.dumps(_CONVERSE_REPLY if self.path.endswith("/converse") else _REPLY).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def body(self):
            if "Content-Length" in self.headers:
                return self.rfile.read(int(self.headers["Content-Length"]))
            chunks = []
            while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
                chunks.append(chunk)
            return b"".join(chunks)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Stub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        urls = dict.fromkeys(
            ["AWS_ENDPOINT_URL", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"], f"http://127.0.0.1:{server.server_port}"
        )
        folders = [str(project / "target" / "classes") for project in (PROGRAMS, EXAMPLE)]
        path = os.pathsep.join([*folders, (PROGRAMS / "target" / "classpath").read_text()])
        run = subprocess.run(
            [JAVA, "-XX:TieredStopAtLevel=1", "-cp", path, "Driver", *classes],
            env={**ENVIRONMENT, **urls, "AWS_REGION": "us-east-1"},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        server.shutdown()
    assert run.returncode == 0, run.stderr
    assert len(requests) == 2 * len(classes)
    return {name: requests[2 * position : 2 * position + 2] for position, name in enumerate(classes)}
