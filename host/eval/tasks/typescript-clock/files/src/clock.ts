/**
 * Formats whole seconds as minutes and seconds: 75 becomes "1:15".
 * The seconds always have two digits. The minutes are not padded, and may pass 59.
 */
export function formatClock(totalSeconds: number): string {
  throw new Error("not implemented");
}
