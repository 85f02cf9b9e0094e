import assert from "node:assert/strict";
import { test } from "node:test";

import { formatClock } from "../src/clock.ts";

test("minutes and seconds", () => {
  assert.equal(formatClock(75), "1:15");
});

test("seconds have two digits", () => {
  assert.equal(formatClock(605), "10:05");
});
