/** "Hello, World" becomes "hello-world". */
export function slugify(title) {
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join("-");
}
