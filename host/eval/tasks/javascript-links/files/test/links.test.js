import assert from "node:assert/strict";
import { test } from "node:test";

import { postPath } from "../src/links.js";

test("a path has the year and the slug", () => {
  assert.equal(postPath({ year: 2024, title: "Hello, World" }), "/2024/hello-world");
});
