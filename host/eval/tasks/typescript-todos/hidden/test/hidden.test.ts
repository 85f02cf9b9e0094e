import assert from "node:assert/strict";
import { test } from "node:test";

import { TodoList } from "../src/list.ts";

test("only the named todo is completed, and it keeps its id", () => {
  const list = new TodoList();
  const ids = ["wash", "dry", "fold"].map((title) => list.add(title));
  assert.equal(list.complete(ids[1]), true);
  assert.deepEqual(list.open(), ["wash", "fold"]);
  assert.equal(list.add("iron"), 4);
});

test("an unknown id changes nothing", () => {
  const list = new TodoList();
  list.add("wash");
  assert.equal(list.complete(0), false);
  assert.equal(list.complete(2), false);
  assert.deepEqual(list.open(), ["wash"]);
});
