import json
import os
import re
import signal
import subprocess

import pytest


@pytest.fixture
def cassette(request, monkeypatch):
    """Replays cassettes/<test name>.yaml, or goes live when RESPOOL_MODE is update or record."""
    name = re.sub(r"[^\w.-]+", "-", request.node.name)
    command = ["respool", "serve", request.path.parent / "cassettes" / f"{name}.yaml", "--json"]
    if os.environ.get("RESPOOL_MODE") == "record":
        command.append("--record")
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)
    line = server.stdout.readline()
    if not line:
        pytest.fail(server.communicate()[1], pytrace=False)
    for variable, value in json.loads(line)["env"].items():
        monkeypatch.setenv(variable, value)

    yield

    # SIGTERM saves a recording, or checks a replay. SIGHUP leaves the old cassette as it is.
    passed = getattr(request.node, "passed", False)
    server.send_signal(signal.SIGTERM if passed else signal.SIGHUP)
    messages = server.communicate()[1]
    if passed and server.returncode != 0:
        pytest.fail(messages, pytrace=False)
    print(messages)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    outcome = yield
    item.passed = outcome.excinfo is None
