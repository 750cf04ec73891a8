import picomatch from 'picomatch'
import { defineTransformation, z } from 'trawld/sdk'
import { unrounded } from 'trawld/sdk/content'

const name = z.string().min(1)

const config = z
  .object({
    rename: z
      .record(name, name)
      .default({})
      .describe('New names, by old name. A renamed field replaces one that already has the name.'),
    drop: z.array(name).default([]).describe('Names or globs of fields to remove.'),
    set: z
      .record(name, unrounded(z.json()))
      .default({})
      .describe('JSON values, by name. They replace what is there.'),
  })
  .refine(({ rename }) => new Set(Object.values(rename)).size === Object.keys(rename).length, {
    path: ['rename'],
    error: 'two fields cannot be given the same name',
  })

export default defineTransformation({
  name: 'fields',
  description: "Renames, drops and sets a document's fields",
  revision: 1,
  config,
  create({ rename, drop, set }) {
    const newNames = new Map(Object.entries(rename))
    const matchesGlob = picomatch(drop, { bash: true, dot: true, nonegate: true })
    return {
      transform(document) {
        const entries = Object.entries(document.fields ?? {})
        // Renamed fields come last, so that they replace any field that had the name.
        const kept = entries.filter(([name]) => !newNames.has(name))
        for (const [name, value] of entries) {
          const newName = newNames.get(name)
          if (newName) kept.push([newName, value])
        }
        const remaining = Object.fromEntries(kept.filter(([name]) => !matchesGlob(name)))
        return { ...document, fields: { ...remaining, ...set } }
      },
    }
  },
})
