import assert from "node:assert/strict";
import { test } from "node:test";

import { withDefaults } from "../src/options.ts";
import { delays } from "../src/schedule.ts";

test("delays double", () => {
  assert.deepEqual(delays(), [100, 200, 400]);
});

test("zero retries is kept", () => {
  assert.equal(withDefaults({ retries: 0 }).retries, 0);
});
