import type { Call } from 'trawld/sdk'

const SOURCE = Symbol('source')

/**
 * Makes a function that stands in for some members of its argument. They are own properties, so
 * that they survive a spread, and are still made only on demand. The getters are shared: V8 keeps
 * a literal's own with the old objects, and with them all that an item ever referred to.
 */
export function lazily<Members>(...names: (keyof Members)[]): (source: Members) => Members {
  const getters = names.map((name) => ({
    name,
    enumerable: true,
    configurable: true,
    get(this: { [SOURCE]: Members }) {
      return this[SOURCE][name]
    },
  }))
  return (source) => {
    const view = { [SOURCE]: source }
    for (const getter of getters) Object.defineProperty(view, getter.name, getter)
    return view as Members
  }
}

/** What a plugin's method is called with. */
export const callWith = lazily<Call>('signal')
