import assert from "node:assert/strict";
import { test } from "node:test";

import { summary } from "../src/cart.js";

test("an empty cart costs nothing", () => {
  assert.equal(summary([]), "Total: $0.00");
});

test("every line counts", () => {
  const lines = [
    { price: 250, quantity: 2 },
    { price: 100, quantity: 1 },
  ];
  assert.equal(summary(lines), "Total: $6.00");
});
