import assert from "node:assert/strict";
import { test } from "node:test";

import { formatClock } from "../src/clock.ts";

test("under an hour", () => {
  const shown = [0, 9, 59, 60, 75, 605].map((seconds) => formatClock(seconds));
  assert.deepEqual(shown, ["0:00", "0:09", "0:59", "1:00", "1:15", "10:05"]);
});

test("minutes pass 59", () => {
  assert.equal(formatClock(3725), "62:05");
});
