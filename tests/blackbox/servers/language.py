"""A language server for a toy language, which is strict with its client.

`def NAME` defines a name, and a word that starts with BAD is an error. On hover, some words act:
`crash` exits, `hang` never answers, and `log` gives the methods that have been received.
Its argument is how it gives diagnostics: push, pull or never.
"""

import json
import os
import re
import sys
from urllib.parse import quote, unquote

MODE = sys.argv[1]
texts, received, unanswered, was_busy = {}, [], {}, False


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def messages():
    while header := sys.stdin.buffer.readline():
        assert sys.stdin.buffer.readline() == b"\r\n"
        yield json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))


def words(pattern, paths):
    """Each match as a location, escaped otherwise than the client does it."""
    for path in paths:
        for number, line in enumerate(texts[path].split("\n")):
            for found in re.finditer(pattern, line):
                start, end = (
                    {"line": number, "character": len(line[:at].encode("utf-16-le")) // 2}
                    for at in found.span()
                )
                uri = "file://" + quote(path, safe="/+")
                yield found[0], {"uri": uri, "range": {"start": start, "end": end}}


def diagnostics(path):
    return [
        {"range": place["range"], "severity": severity, "message": f"{word} is wrong"}
        for pattern, severity in [(r"BAD\w*", 1), ("odd", 2)]
        for word, place in words(pattern, [path])
    ]


def publish(path, version, items):
    params = {"uri": "file://" + quote(path, safe="/+"), "version": version, "diagnostics": items}
    send(method="textDocument/publishDiagnostics", params=params)


def answer(method, params, path):
    if method == "initialize":
        assert os.path.samefile(unquote(params["rootUri"][7:]), ".")
        # More than a pipe holds, so the client has to read it.
        print("starting\n" * 20000, file=sys.stderr)
        features = ["definition", "references", "hover", "documentSymbol", "workspaceSymbol"]
        features += ["diagnostic"] * (MODE == "pull")
        return {"capabilities": {f"{feature}Provider": True for feature in features}}
    if method == "textDocument/diagnostic":
        return {"kind": "full", "items": diagnostics(path)}
    if method == "textDocument/documentSymbol":
        found = words(r"(?<=def )\w+", [path])
        inner = [{"name": name, "kind": 12, "selectionRange": at["range"]} for name, at in found]
        return [{**inner[0], "children": inner[1:]}]
    if method == "workspace/symbol":
        found = words("(?<=def )" + params["query"] + r"\w*", texts)
        return [{"name": name, "kind": 12, "location": place} for name, place in found]
    word = next(w for w, at in words(r"\w+", [path]) if at["range"]["start"] == params["position"])
    if method == "textDocument/references":
        return [place for _, place in words(rf"\b{word}\b", texts)]
    if method == "textDocument/definition":
        found = words(rf"(?<=def ){word}\b", texts)
        return [{"targetUri": at["uri"], "targetSelectionRange": at["range"]} for _, at in found]
    if word == "crash":
        sys.exit("out of cheese")
    told = " ".join(received) + f" unanswered={len(unanswered)}" if word == "log" else word
    return {"contents": {"kind": "plaintext", "value": told}}


for message in messages():
    method, params = message.get("method"), message.get("params", {})
    if method is None:
        assert unanswered.pop(message["id"]) == message.get("result", "error")
        continue
    received.append(method)
    document = params.get("textDocument", {})
    assert re.fullmatch(r"[\w/:%.~-]*", document.get("uri", ""), re.ASCII)
    path = unquote(document.get("uri", "")[7:])
    if method == "initialized":
        # The client's own requests use these ids too.
        unanswered = {1: [None], 2: "error"}
        send(id=1, method="workspace/configuration", params={"items": [{}]})
        send(id=2, method="toy/unknown")
    elif method in ("textDocument/didOpen", "textDocument/didChange"):
        assert os.path.exists(path) and (path in texts) == method.endswith("Change")
        stale = diagnostics(path) if path in texts else []
        texts[path] = params.get("contentChanges", [document])[0]["text"]
        if MODE == "push":
            publish(path, document["version"], diagnostics(path))
            publish(path, document["version"] - 1, stale)
    elif method == "textDocument/didClose":
        del texts[path]
    elif method == "textDocument/diagnostic" and not was_busy:
        was_busy = True
        send(id=message["id"], error={"code": -32801, "message": "content modified"})
    elif "id" in message:
        result = answer(method, params, path)
        if "'value': 'hang'" in repr(result):
            open("hanging", "w").close()
        else:
            send(id=message["id"], result=result)
