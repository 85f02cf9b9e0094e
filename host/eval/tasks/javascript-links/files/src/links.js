import { slugify } from "./slug.js";

/** The path of a post's page. */
export function postPath(post) {
  return `/${post.year}/${slugify(post.title)}`;
}
