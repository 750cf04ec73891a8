import { once } from 'node:events'
import { createServer } from 'node:http'
import { pdfOf } from '../../../plugins/transformation/extract/test/samples.ts'
import { scanOf, shown } from '../../../plugins/transformation/extract/test/scans.ts'
import { Project } from '../../helpers/project.ts'
import type { Random } from '../../simulation/random.ts'

const PAGES = 40
const NOTES = 500
const SCANS = 10
const WORDS = 'ferry harbour ticket morning office island anchor weather captain engine'.split(' ')

/** The text of a page and a note that never change, and so must always be found. */
export const LASTING = 'The lighthouse stands on the northern cliff.'

const SHELL = `<!doctype html><title>App</title><main id="root"></main><script type="module">
  const { text, links } = await (await fetch('/data' + location.pathname)).json()
  const anchors = links.map((href) => '<a href="' + href + '">link</a>').join('')
  root.innerHTML = '<p>' + text + '</p><nav>' + anchors + '</nav>'
</script>`

/** A site that needs scripts and a folder with scans. Both keep changing, and neither grows. */
export class Sources {
  readonly folder = new Project({ 'lasting.txt': LASTING })
  readonly #pages = new Map([['/', LASTING]])
  readonly #server = createServer(({ url = '/' }, response) => {
    const path = url.replace(/^\/data/, '')
    const text = this.#pages.get(path)
    if (!text) return void response.writeHead(404).end()
    if (path === url) return void response.setHeader('content-type', 'text/html').end(SHELL)
    response.end(JSON.stringify({ text, links: path === '/' ? [...this.#pages.keys()] : [] }))
  })

  constructor(private readonly random: Random) {
    for (let count = 0; count < PAGES; count++) this.changePage()
    for (let count = 0; count < NOTES * 2; count++) this.changeNote()
  }

  /** Resolves to the site's address. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    return `http://127.0.0.1:${(this.#server.address() as any).port}`
  }

  words(count: number): string {
    return Array.from({ length: count }, () => this.random.pick(WORDS)).join(' ')
  }

  /** Returns the page's path. */
  changePage(): string {
    const path = `/page${this.random.below(PAGES)}`
    if (this.random.chance(20)) this.#pages.delete(path)
    else this.#pages.set(path, this.words(60))
    return path
  }

  changeNote(): void {
    const number = this.random.below(NOTES)
    const name = `notes/${number % 20}/${number}.txt`
    if (this.folder.read(name) && this.random.chance(20)) this.folder.remove(name)
    else this.folder.write({ [name]: `${this.words(200)} ${this.random.below(1e9)}` })
  }

  async changeScan(): Promise<void> {
    const scan = await scanOf([`The ${this.words(7)}.`])
    this.folder.write({ [`scans/${this.random.below(SCANS)}.pdf`]: pdfOf([shown(scan)]) })
  }

  async close(): Promise<void> {
    this.#server.close()
    this.#server.closeAllConnections()
    await this.folder.close()
  }
}
