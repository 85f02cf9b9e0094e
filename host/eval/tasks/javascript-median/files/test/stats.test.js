import assert from "node:assert/strict";
import { test } from "node:test";

import * as stats from "../src/stats.js";

test("mean", () => {
  assert.equal(stats.mean([1, 2, 6]), 3);
});

test("median of an odd count", () => {
  assert.equal(stats.median([10, 2, 9]), 9);
});

test("median of an even count", () => {
  assert.equal(stats.median([4, 1, 3, 2]), 2.5);
});
