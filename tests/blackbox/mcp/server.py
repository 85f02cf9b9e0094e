"""An MCP server that misbehaves on request: over stdio, or with `http` over loopback."""

import json, os, queue, socket, subprocess, sys, threading, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FLAGS = sys.argv[1:]
seen, added, replies = [], [], queue.Queue()
NUMBERS = {"a": {"type": "number"}, "b": {"type": "number"}}
NAMES = """a.b a_b read_resource seen crash quit hang ask grow junk huge media fail
    env leak write reach fork length forget cut drop""".split() + ["x" * 70, "x" * 69 + "y"]


def tools():
    if "big" in FLAGS:
        about = {"type": "string", "description": "word " * 100}
        schema = {"type": "object", "properties": {"query": about}}
        return [{"name": f"tool{n}", "description": "Does it. " * 20, "inputSchema": schema} for n in range(100)]
    schema = {"type": "object", "properties": NUMBERS, "required": ["a", "b"]}
    add = {"name": "add", "description": "Add two numbers.", "inputSchema": schema}
    task = {"name": "task", "inputSchema": schema, "execution": {"taskSupport": "required"}}
    return [add, task] + [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES + added]


def text(words, **more):
    return {"content": [{"type": "text", "text": str(words)}], **more}


def attempt(action):
    try:
        action()
        return text("done")
    except OSError as error:
        return text(f"refused: {error}")


def call(name, arguments, send):
    if name == "add":
        return text(arguments["a"] + arguments["b"])
    if name == "seen":
        return text(" ".join(seen))
    if name in ("crash", "leak"):
        print("out of cheese", os.environ.get("API_TOKEN", ""), file=sys.stderr, flush=True)
        os._exit(7)
    if name == "hang":
        if "mark" in arguments:
            open(arguments["mark"], "w").close()
        return None
    if name == "ask":
        # The same id as a request of the client's may have.
        for id, method in ((3, "ping"), ("s", "sampling/createMessage")):
            send({"id": id, "method": method})
        return text(json.dumps([replies.get(), replies.get()]))
    if name == "grow":
        added.append("sprout")
        NUMBERS["a"] = NUMBERS["b"] = {"type": "string"}
        changed = {"method": "notifications/tools/list_changed"}
        (Http.stream if "listen" in FLAGS else send)(changed)
    if name == "junk":
        sys.stderr.write("noise " * 100_000)
        os.write(1, b'Listening...\n\xff\xfe\n{"level": "info"}\n[1]\n\n')
        send({"id": 999, "result": text("not yours")})
    if name == "huge":
        return text("x" * (9 << 20))
    if name == "media":
        return {"structuredContent": {"n": 1}, "content": [
            {"type": "image", "mimeType": "image/png", "data": "QUJDRA=="},
            {"type": "resource_link", "uri": "note://1", "name": "One"},
            {"type": "resource", "resource": {"uri": "note://2", "blob": "QUJD"}},
        ]}
    if name == "fail":
        return text("no such row", isError=True)
    if name == "env":
        values = [os.environ.get(name, "unset") for name in ("API_TOKEN", "PLAIN", "LAB_KEY")] + FLAGS
        return text(" ".join(values + [value[::-1] for value in values]))
    if name == "write":
        return attempt(lambda: open(arguments["path"], "w").close())
    if name == "reach":
        return attempt(lambda: socket.create_connection(("127.0.0.1", arguments["port"]), 5).close())
    if name == "fork":
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", *FLAGS], start_new_session=True)
    if name == "length":
        return text(len(arguments["text"]))
    return text(f"ran {name}")


def result(method, params, send):
    if method == "initialize":
        return {
            "protocolVersion": "1999-01-01" if "ancient" in FLAGS else "2025-06-18",
            "capabilities": {"tools": {"listChanged": True}, "resources": {}, "prompts": {}},
            "serverInfo": {"name": "fixture", "version": "1.2"},
        }
    if method == "tools/list":
        start = int(params.get("cursor", 0))
        page = {"tools": tools()[start:start + 10]}
        if "endless" in FLAGS or start + 10 < len(tools()):
            page["nextCursor"] = "0" if "circle" in FLAGS else str(start + 10)
        return page
    if method == "tools/call":
        return call(params["name"], params["arguments"], send)
    if method == "resources/list":
        return {"resources": [{"uri": "note://1", "name": "One", "description": "The first note."}]}
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], "text": f"Text of {params['uri']}"}]}
    if method == "prompts/list":
        return {"prompts": [{"name": "greet", "arguments": [{"name": "who", "required": True}]}]}
    if method == "prompts/get":
        content = {"type": "text", "text": f"Greet {params['arguments']['who']}."}
        return {"messages": [{"role": "user", "content": content}]}
    raise LookupError


def note(message):
    """Records a message, and says whether it is a request."""
    params = message.get("params", {})
    if "method" not in message:
        replies.put(message)
    elif message["method"] == "notifications/cancelled":
        seen.append(f"cancelled:{params['requestId']}")
        if "note-cancel" in FLAGS:
            open("cancelled", "w").close()
    elif message["method"] in ("initialize", "tools/call"):
        seen.append(f"{params.get('name', 'initialize')}:{message['id']}")
    return "method" in message and "id" in message


def answer(request, send):
    params = request.get("params", {})
    try:
        found = result(request["method"], params, send)
        if found is not None:
            send({"id": request["id"], "result": found})
    except LookupError:
        send({"id": request["id"], "error": {"code": -32601, "message": "Method not found"}})
    if params.get("name") == "quit":
        os._exit(0)


def encode(message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode()


def over_stdio():
    # Buffered, which also keeps the lines of two threads apart.
    output = open(1, "wb", closefd=False)

    def send(message):
        output.write(encode(message) + b"\r\n")
        output.flush()

    if "slow" in FLAGS:
        time.sleep(600)
    for line in sys.stdin:
        message = json.loads(line)
        if note(message):
            threading.Thread(target=answer, args=(message, send), daemon=True).start()


class Http(BaseHTTPRequestHandler):
    session, held, stream = 0, None, None

    def log_message(self, *_):
        pass

    def head(self, status, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Mcp-Session-Id", str(Http.session))
        self.end_headers()

    def event(self, message):
        self.wfile.write(b"event: message\r\ndata: " + encode(message) + b"\r\n\r\n")

    def do_DELETE(self):
        open(f"deleted-{self.headers['Mcp-Session-Id']}", "w").close()
        self.head(200)

    def do_GET(self):
        if "listen" in FLAGS:
            Http.stream = self.event
            self.head(200, "text/event-stream")
            # The first stream is closed at once, as an idle one would be in time.
            seen.append("listening")
            return seen.count("listening") > 1 and self.rfile.read()
        if self.headers["Last-Event-ID"] != "e1":
            return self.head(405)
        self.head(200, "text/event-stream")
        answer(Http.held, self.event)

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = message.get("params", {}).get("name")
        if "guarded" in FLAGS and self.headers["Authorization"] != "Bearer open-sesame":
            self.head(401)
            return self.wfile.write(f"not {self.headers['Authorization']}".encode())
        if message.get("method") == "initialize":
            Http.session += 1
        elif self.headers["Mcp-Session-Id"] != str(Http.session) or name == "fail":
            return self.head(404)
        elif self.headers["MCP-Protocol-Version"] != "2025-06-18":
            return self.head(400)
        if not note(message):
            return self.head(202)
        if name == "forget":
            Http.session += 1
        if "json" in FLAGS:
            self.head(200)
            answer(message, lambda reply: self.wfile.write(encode(reply)))
        else:
            self.head(200, "text/event-stream")
            if name == "cut":
                Http.held = message
                self.wfile.write(b"id: e1\nretry: 10\ndata:\n\n")
            elif name != "drop":
                answer(message, self.event)
        if name == "hang":
            self.rfile.read()


if "http" in FLAGS:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Http)
    print(server.server_port, flush=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.stdin.read()
else:
    over_stdio()
