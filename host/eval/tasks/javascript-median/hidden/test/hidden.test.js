import assert from "node:assert/strict";
import { test } from "node:test";

import { mean, median, sum } from "../src/stats.js";

test("median", () => {
  assert.equal(median([7]), 7);
  assert.equal(median([10, 2, 9]), 9);
  assert.equal(median([100, -5, 20, 3]), 11.5);
});

test("the array is left as it was", () => {
  const numbers = [3, 1, 2];
  median(numbers);
  assert.deepEqual(numbers, [3, 1, 2]);
});

test("the other functions still work", () => {
  assert.equal(sum([1, 2, 6]), 9);
  assert.equal(mean([1, 2, 6]), 3);
});
