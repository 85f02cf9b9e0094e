import { type Options, withDefaults } from "./options.ts";

/** The wait before each retry. Each is twice the one before. */
export function delays(given: Partial<Options> = {}): number[] {
  const { retries, delayMs } = withDefaults(given);
  return Array.from({ length: retries }, (_, index) => delayMs * 2 ** index);
}
