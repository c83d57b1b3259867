# agent.py <file of request bodies> <events expected>: sends each body to OPENAI_BASE_URL, and reads its stream.
import http.client, os, sys
from urllib.parse import urlsplit

base = urlsplit(os.environ["OPENAI_BASE_URL"])
connection = http.client.HTTPConnection(base.hostname, base.port)
headers = {"content-type": "application/json", "authorization": "Bearer test"}
events = 0
for body in open(sys.argv[1], "rb"):
    connection.request("POST", base.path + "/chat/completions", body.rstrip(), headers)
    response = connection.getresponse()
    assert response.status == 200, response.read()
    events += response.read().count(b"data: ")
assert events >= 0.8 * int(sys.argv[2]), events
