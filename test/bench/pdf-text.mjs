// Reads the PDFs that are named, through the built `extract` plugin.
import { readFileSync, writeFileSync } from 'node:fs'
import { createInstance } from 'trawld/sdk/testing'
import extract from '../../dist/plugins/transformation/extract/index.js'

const [out, ...paths] = process.argv.slice(2)
const instance = await createInstance(extract, {})
const { signal } = new AbortController()
const texts = []
const start = performance.now()
for (const id of paths) {
  const { text } = await instance.transform({ id, body: new Blob([readFileSync(id)]) }, { signal })
  texts.push(text)
}
writeFileSync(out, JSON.stringify({ seconds: (performance.now() - start) / 1000, texts }))
await instance.close()
