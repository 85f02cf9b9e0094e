export interface Options {
  /** How often to try again after a failure. 0 means never. */
  retries: number;
  delayMs: number;
}

const DEFAULTS: Options = { retries: 3, delayMs: 100 };

/** Fills in the options that were left out. */
export function withDefaults(given: Partial<Options>): Options {
  return {
    retries: given.retries ?? DEFAULTS.retries,
    delayMs: given.delayMs ?? DEFAULTS.delayMs,
  };
}
