import { formatCents } from "./money.js";

/** The cost of all lines in cents. A line is `{ price, quantity }`. */
export function total(lines) {
  let sum = 0;
  for (let i = 0; i < lines.length; i++) {
    sum += lines[i].price * lines[i].quantity;
  }
  return sum;
}

export function summary(lines) {
  return `Total: ${formatCents(total(lines))}`;
}
