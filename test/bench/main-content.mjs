// Extracts the main content of the pages that are named, through the built SDK.
import { readFileSync, writeFileSync } from 'node:fs'
import { readHtml } from 'trawld/sdk/content'

const [out, ...paths] = process.argv.slice(2)
const pages = paths.map((path) => readFileSync(path))
const [start, usage] = [performance.now(), process.cpuUsage()]
const texts = pages.map((page) => readHtml(page).text)
const seconds = (performance.now() - start) / 1000
const { user, system } = process.cpuUsage(usage)
writeFileSync(out, JSON.stringify({ seconds, processorSeconds: (user + system) / 1e6, texts }))
