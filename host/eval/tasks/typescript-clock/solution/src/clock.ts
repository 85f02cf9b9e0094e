/**
 * Formats whole seconds as minutes and seconds: 75 becomes "1:15".
 * The seconds always have two digits. The minutes are not padded, and may pass 59.
 */
export function formatClock(totalSeconds: number): string {
  const seconds = String(totalSeconds % 60).padStart(2, "0");
  return `${Math.floor(totalSeconds / 60)}:${seconds}`;
}
