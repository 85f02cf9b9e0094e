import assert from "node:assert/strict";
import { test } from "node:test";

import { withDefaults } from "../src/options.ts";
import { delays } from "../src/schedule.ts";

test("defaults fill only what is left out", () => {
  assert.deepEqual(withDefaults({}), { retries: 3, delayMs: 100 });
  assert.deepEqual(withDefaults({ retries: 0, delayMs: 0 }), { retries: 0, delayMs: 0 });
});

test("delays", () => {
  assert.deepEqual(delays(), [100, 200, 400]);
  assert.deepEqual(delays({ retries: 0 }), []);
  assert.deepEqual(delays({ retries: 2, delayMs: 5 }), [5, 10]);
});
