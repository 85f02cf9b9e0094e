import type { Todo } from "./todo.ts";

export class TodoList {
  private todos: Todo[] = [];

  /** Returns the id of the new todo. */
  add(title: string): number {
    const id = this.todos.length + 1;
    this.todos.push({ id, title, done: false });
    return id;
  }

  /** Returns whether there is a todo with that id. */
  complete(id: number): boolean {
    const todo = this.todos.find((todo) => todo.id === id);
    if (todo) {
      todo.done = true;
    }
    return todo !== undefined;
  }

  /** The titles of the todos that are not done. */
  open(): string[] {
    return this.todos.filter((todo) => !todo.done).map((todo) => todo.title);
  }
}
