import assert from "node:assert/strict";
import { test } from "node:test";

import { postPath } from "../src/links.js";

test("paths", () => {
  assert.equal(postPath({ year: 2024, title: "Hello, World" }), "/2024/hello-world");
  assert.equal(postPath({ year: 1999, title: "  Top 10 tips!  " }), "/1999/top-10-tips");
  assert.equal(postPath({ year: 2001, title: "?" }), "/2001/");
});
