/**
 * A small set whose members come and go with every item. A `Set` that is used so keeps its former
 * members, and all that they refer to, until V8's next full collection.
 */
class ArrayBag<Member> {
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
export const Bag = (process.env.NOBAG ? Set : ArrayBag) as typeof ArrayBag
export type Bag<T> = ArrayBag<T>
