import type { Call } from 'trawld/sdk'

const SOURCE = Symbol('source')

/**
 * Makes a function that copies these members of its argument, each only when it is read. Unlike a
 * class's getters they survive a spread. Making every call's signal at once slows the `files` benchmark by 4%.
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
