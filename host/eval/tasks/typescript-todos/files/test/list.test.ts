import assert from "node:assert/strict";
import { test } from "node:test";

import { TodoList } from "../src/list.ts";

test("a completed todo is no longer open", () => {
  const list = new TodoList();
  const id = list.add("wash");
  list.add("dry");
  assert.equal(list.complete(id), true);
  assert.deepEqual(list.open(), ["dry"]);
});
