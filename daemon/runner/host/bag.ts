/**
 * A small set whose members come and go with every item. A `Set` keeps its former members, and all
 * that they refer to, until V8's next full collection, which costs the `files` benchmark 5%.
 */
export class Bag<Member> {
  readonly #members: Member[] = []

  get size(): number {
    return this.#members.length
  }

  [Symbol.iterator]() {
    return this.#members.values()
  }

  add(member: Member): void {
    this.#members.push(member)
  }

  delete(member: Member): void {
    const at = this.#members.indexOf(member)
    if (at >= 0) this.#members.splice(at, 1)
  }
}
