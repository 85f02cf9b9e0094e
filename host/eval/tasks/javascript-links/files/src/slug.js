/** "Hello, World" becomes "hello-world". */
function slugify(title) {
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join("-");
}
