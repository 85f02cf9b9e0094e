import assert from "node:assert/strict";
import { test } from "node:test";

import { summary, total } from "../src/cart.js";

const line = (price, quantity) => ({ price, quantity });

test("totals", () => {
  assert.equal(total([]), 0);
  assert.equal(total([line(199, 3)]), 597);
  assert.equal(total([line(1, 1), line(10, 2), line(100, 3)]), 321);
});

test("summary", () => {
  assert.equal(summary([line(250, 2), line(100, 1)]), "Total: $6.00");
});
