/**
 * A small set whose members come and go with every item. A `Set` that is used so keeps its former
 * members, and all that they refer to, until V8's next full collection.
 */
export class Bag<RunnerHandle> {
  readonly #members: RunnerHandle[] = []

  get size(): number {
    return this.#members.length
  }

  /** A copy, so members may leave while it is gone through. */
  get members(): RunnerHandle[] {
    return [...this.#members]
  }

  add(member: RunnerHandle): void {
    this.#members.push(member)
  }

  delete(member: RunnerHandle): void {
    const at = this.#members.indexOf(member)
    if (at >= 0) this.#members.splice(at, 1)
  }
}
