"""A small tool-using agent: standard library only, with no knowledge of respool."""

import json
import os
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "read_file",
            "description": "Read a text file.",
            "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
        },
    }
]


def deltas(messages):
    base = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1")
    request = urllib.request.Request(
        f"{base}/chat/completions",
        data=json.dumps({"model": "gpt-5", "messages": messages, "tools": TOOLS, "stream": True}).encode(),
        headers={"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        for line in response:
            if line.startswith(b"data: {"):
                yield from (choice["delta"] for choice in json.loads(line[6:])["choices"])


def ask(messages):
    """One model call. Text is printed as it arrives."""
    text, calls = "", {}
    for delta in deltas(messages):
        text += delta.get("content") or ""
        print(delta.get("content") or "", end="", flush=True)
        for piece in delta.get("tool_calls") or []:
            blank = {"id": piece.get("id"), "type": "function", "function": {"name": "", "arguments": ""}}
            function = calls.setdefault(piece["index"], blank)["function"]
            for key in function:
                function[key] += piece["function"].get(key) or ""
    print()
    return {"role": "assistant", "content": text, **({"tool_calls": list(calls.values())} if calls else {})}


def read_file(folder, path):
    file = (folder / path).resolve()
    return file.read_text() if file.is_relative_to(folder.resolve()) and file.is_file() else "There is no such file."


def run(question):
    # A new folder in every run. On replay, the model's tool calls follow it there.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "todo.txt").write_text("Water the plants.\nRenew the passport.\n")
        messages = [
            {"role": "system", "content": f"You answer questions about the files in {folder}. Be brief."},
            {"role": "user", "content": question},
        ]
        while True:
            reply = ask(messages)
            messages.append(reply)
            if "tool_calls" not in reply:
                return reply["content"]
            for call in reply["tool_calls"]:
                output = read_file(folder, json.loads(call["function"]["arguments"])["path"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})


if __name__ == "__main__":
    try:
        run(sys.argv[1] if len(sys.argv) > 1 else "What is on my list?")
    except urllib.error.HTTPError as error:
        sys.exit(f"HTTP {error.code}: {error.read().decode()}")
