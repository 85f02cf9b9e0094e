import type { Todo } from "./todo.ts";

export class TodoList {
  private todos: Todo[] = [];

  /** Returns the id of the new todo. */
  add(title: string): number {
    const id = this.todos.length + 1;
    this.todos.push({ id, title, done: false });
    return id;
  }

  /** The titles of the todos that are not done. */
  open(): string[] {
    return this.todos.filter((todo) => !todo.done).map((todo) => todo.title);
  }
}
