#!/usr/bin/env python3
"""Compares deepreef's memory with SQLite FTS5: recall@5 on LoCoMo, and search time at 100,000 entries.

Usage: bench/memory.py locomo10.json [--embeddings URL MODEL]. docs/memory.md says where that file comes from.
"""
from __future__ import annotations

import argparse
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Protocol

from harness import BINARY

STOP_WORDS = frozenset((Path(__file__).parents[1] / "plugins/memory/kit/src/stop_words.txt").read_text().split())
TOP, ENTRIES, QUERIES, COLD_STARTS = 5, 100_000, 200, 20


@dataclass
class Conversation:
    """Each turn is an entry. A question comes with the turns that hold its answer."""
    turns: list[str]
    questions: list[tuple[str, set[str]]]


def load(path: Path) -> list[Conversation]:
    conversations = []
    for sample in json.loads(path.read_text()):
        sessions = [part for part in sample["conversation"].values() if isinstance(part, list)]
        turns = {turn["dia_id"]: f"{turn['speaker']}: {turn['text']}".strip() for session in sessions for turn in session}
        questions = [(qa["question"], {turns[id] for id in qa["evidence"] if id in turns}) for qa in sample["qa"]]
        conversations.append(Conversation(list(dict.fromkeys(turns.values())), [it for it in questions if it[1]]))
    return conversations


class Searcher(Protocol):
    def search(self, query: str) -> list[str]: ...
    def close(self) -> None: ...


class Served:
    """An MCP server with the tool memory_search. A time includes the pipe, and the JSON at both ends."""

    def __init__(self, server: subprocess.Popen[str], texts: dict[str, str]) -> None:
        self.server, self.texts = server, texts
        self.request("initialize", {})

    def request(self, method: str, params: dict[str, object]) -> str:
        assert self.server.stdin and self.server.stdout
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=self.server.stdin, flush=True)
        return self.server.stdout.readline()

    def search(self, query: str) -> list[str]:
        answer = self.request("tools/call", {"name": "memory_search", "arguments": {"query": query, "limit": TOP}})
        result = json.loads(answer)["result"]
        assert not result["isError"], result
        return [self.texts[id] for id in re.findall(r"^([0-9a-f]{16}) ", result["content"][0]["text"], re.MULTILINE)]

    def close(self) -> None:
        self.server.communicate()


def start(command: list[str], folder: Path) -> subprocess.Popen[str]:
    environment = {**os.environ, "DEEPREEF_HOME": str(folder / "state")}
    return subprocess.Popen(command, cwd=folder / "work", env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def memory(folder: Path, *arguments: str) -> subprocess.Popen[str]:
    return start([str(BINARY), "memory", *arguments], folder)


def fill_deepreef(folder: Path, texts: list[str], settings: str) -> dict[str, str]:
    """Gives the texts by id."""
    (folder / "work").mkdir()
    (folder / "state").mkdir(0o700)
    (folder / "state/config.toml").write_text(f"discovery.servers = {{}}\n[settings.memory-index]\n{settings}")
    (folder / "entries.jsonl").write_text("".join(json.dumps({"version": 1, "text": text}) + "\n" for text in texts))
    # One import embeds for some seconds only.
    while True:
        memory(folder, "import", "../entries.jsonl").communicate()
        status = memory(folder, "status").communicate()[0]
        assert "not available" not in status, status
        if not settings or "not yet embedded: 0." in status:
            break
    exported = map(json.loads, memory(folder, "export").communicate()[0].split("\n")[:-1])
    by_id = {entry["id"]: entry["text"] for entry in exported}
    assert sorted(by_id.values()) == sorted(texts), "the export differs from the import"
    return by_id


class Fts5:
    """With the porter tokenizer and bm25. Any word of the query may match."""

    @staticmethod
    def fill(folder: Path, texts: list[str]) -> None:
        with sqlite3.connect(folder / "fts5.db") as database:
            database.execute("create virtual table notes using fts5(text, tokenize = 'porter unicode61')")
            database.executemany("insert into notes values (?)", [(text,) for text in texts])
            database.execute("insert into notes(notes) values ('optimize')")
        database.close()

    def __init__(self, folder: Path, stop_words: frozenset[str]) -> None:
        self.database, self.stop_words = sqlite3.connect(folder / "fts5.db"), stop_words

    def rows(self, query: str) -> list[tuple[int, str]]:
        words = list(dict.fromkeys(re.findall(r"\w+", query.lower())))
        match = " OR ".join(f'"{word}"' for word in [word for word in words if word not in self.stop_words] or words)
        return self.database.execute("select rowid, text from notes where notes match ? order by rank limit ?", (match, TOP)).fetchall()

    def search(self, query: str) -> list[str]:
        return [text for _, text in self.rows(query)]

    def serve(self) -> None:
        """As little of an MCP server as `Served` needs."""
        for request in map(json.loads, sys.stdin):
            rows = self.rows(request["params"]["arguments"]["query"]) if request["method"] == "tools/call" else []
            content = [{"type": "text", "text": "\n".join(f"{id:016x} {text}" for id, text in rows)}]
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"content": content, "isError": False}}), flush=True)

    def close(self) -> None:
        self.database.close()


def fill(folder: Path, texts: list[str], settings: str = "") -> dict[str, Callable[[], Searcher]]:
    by_id = fill_deepreef(folder, texts, settings)
    Fts5.fill(folder, texts)
    by_row = {f"{row:016x}": text for row, text in enumerate(texts, 1)}
    serve_fts5 = [sys.executable, str(Path(__file__).resolve()), "--serve-fts5", str(folder)]
    return {
        "deepreef, over MCP": lambda: Served(memory(folder, "serve"), by_id),
        "FTS5 without our stop words, over MCP": lambda: Served(start(serve_fts5, folder), by_row),
        "FTS5 without our stop words, in this process": lambda: Fts5(folder, STOP_WORDS),
        "FTS5, in this process": lambda: Fts5(folder, frozenset()),
    }


def recall(conversations: list[Conversation], settings: str) -> None:
    shares: dict[str, list[float]] = {}
    for conversation in conversations:
        with tempfile.TemporaryDirectory() as folder:
            for name, open_searcher in fill(Path(folder), conversation.turns, settings).items():
                searcher = open_searcher()
                for question, wanted in conversation.questions:
                    shares.setdefault(name, []).append(len(wanted.intersection(searcher.search(question))) / len(wanted))
                searcher.close()
    print(f"| {sum(len(it.questions) for it in conversations)} questions | recall@{TOP} |\n|---|---|")
    for name, found in shares.items():
        print(f"| {name} | {mean(found):.4f} |")


def milliseconds(open_searcher: Callable[[], Searcher], queries: list[str]) -> list[float]:
    searcher, times = open_searcher(), []
    for query in queries:
        began = time.perf_counter()
        searcher.search(query)
        times.append((time.perf_counter() - began) * 1e3)
    searcher.close()
    return times


def speed(conversations: list[Conversation]) -> None:
    """The entries are the set's turns, each with a number of its own, which is also its rarest word."""
    chance = random.Random(0)
    turns = [turn for conversation in conversations for turn in conversation.turns]
    texts = [f"{chance.choice(turns)} n{number}" for number in range(ENTRIES)]
    questions = chance.sample([question for it in conversations for question, _ in it.questions], QUERIES)
    rare = [f"n{number}" for number in chance.sample(range(ENTRIES), QUERIES)]
    print(f"\n| {ENTRIES:,} entries, ms | Question, median | 95th percentile | First of a process | One rare word |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, open_searcher in fill(Path(folder), texts).items():
            warm = milliseconds(open_searcher, questions)
            first = [milliseconds(open_searcher, [question])[0] for question in questions[:COLD_STARTS]]
            figures = [median(warm), quantiles(warm, n=20)[-1], median(first), median(milliseconds(open_searcher, rare))]
            print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="LoCoMo's locomo10.json")
    parser.add_argument("--embeddings", nargs=2, metavar=("URL", "MODEL"), help="measure recall alone, with this endpoint")
    parser.add_argument("--serve-fts5", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve_fts5:
        Fts5(arguments.set, STOP_WORDS).serve()
    elif arguments.embeddings:
        recall(load(arguments.set), "embeddings_url = {!r}\nembeddings_model = {!r}".format(*arguments.embeddings))
    else:
        conversations = load(arguments.set)
        recall(conversations, "")
        speed(conversations)


if __name__ == "__main__":
    main()
