"""`recorder OUTPUT FOLDER...` runs `demo()` in each folder, and writes the first request of each as JSON."""

import json
import os
import socket
import sys
from unittest import mock

import httpx

from tests.sdk_harness import RESPONSE, Request, running

# LiteLLM would otherwise fetch its tables.
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}


def first_request(folder):
    with running(folder, "app") as (app, requests):

        def send(_, request):
            requests.append(Request(str(request.url), json.loads(request.content)))
            return httpx.Response(200, json=RESPONSE)

        with mock.patch.dict(os.environ, OFFLINE), mock.patch.object(httpx.HTTPTransport, "handle_request", send):
            try:
                app.demo()
            except Exception:  # the reply is too bare for some frameworks, and only the request matters
                if not requests:
                    raise
    return requests[0]


if __name__ == "__main__":
    with mock.patch.object(socket.socket, "connect", side_effect=OSError("tests use no network")):
        found = [first_request(folder) for folder in sys.argv[2:]]
    with open(sys.argv[1], "w") as output:
        json.dump(found, output)
