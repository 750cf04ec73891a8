import type { Json, PluginContext } from 'trawld/sdk'

export const objectId = /^[\da-f]{40}([\da-f]{24})?$/

/** The commit that files were last taken from, and how often that has changed. */
type Position = { commit: string; moves: number }

/**
 * A difference from the cursor's commit is enough only if no file has been taken from another since.
 * Otherwise a file that a halted run delivered, and a revert then put back, would never be listed.
 */
export function createCursors({ state, job }: PluginContext) {
  const key = `position:${job}`
  return {
    /** The commit that the outputs can be compared with, if there is one. */
    async baseOf(cursor: Json | undefined): Promise<string | undefined> {
      const [commit = '', moves = '0'] = String(cursor).split(':')
      const position = await state.get<Position>(key)
      return objectId.test(commit) && Number(moves) === (position?.moves ?? 0) ? commit : undefined
    },

    /** To be called before any file is taken from a commit. Resolves to the cursor for it. */
    async moveTo(commit: string): Promise<string> {
      const { moves } = await state.update<Position>(key, (last) =>
        last?.commit === commit ? last : { commit, moves: (last?.moves ?? 0) + 1 },
      )
      return `${commit}:${moves}`
    },
  }
}
