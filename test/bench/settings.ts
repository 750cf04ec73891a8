import { Command, InvalidArgumentError, Option } from 'commander'

const SERVERS = ['opensearch', 'solr', 'postgres']
const CLUSTER_PARTS = ['spread', 'queue', 'backlog'] as const
const SCALE_PARTS = ['links', 'seed', 'folder', 'growth'] as const

export interface Settings {
  runs: number
  sites: string[]
  corpus: string
  pdfs: string
  documents: string
  copies: number
  reloads: number
  edits: number
  jobs: number
  idleSeconds: number
  files: number
  embedFiles: number
  cranfield: string
  passages: number
  items: number
  chart?: string
  hosts: number
  hostPages: number
  scriptedPages: number
  commandItems: number
  interfaceSizes: number[]
  servers: string[]
  records: number
  rows: number
  clusterParts: (typeof CLUSTER_PARTS)[number][]
  slowItems: number
  clusterItems: number
  backlog: number
  scaleParts: (typeof SCALE_PARTS)[number][]
  sizes: number[]
  growthItems: number
  alone?: boolean
  keep?: boolean
}

/** A case prints its tables, and throws if a result is wrong. `dir` is an empty folder for it. */
export type Case = (settings: Settings, dir: string) => Promise<void>

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number above 0.')
  return Number(text)
}

const counts = (text: string) => text.split(',').map(count)

/** An option that takes one or more of `names`, and all by default. */
function someOf(flags: string, description: string, names: readonly string[]): Option {
  return new Option(flags, description).choices(names).default(names, 'all')
}

export function readArguments(cases: string[], sites: string[]) {
  const command = new Command('npm run bench --')
  const oneOf = (names: string[]) => (name: string) =>
    names.includes(name) ? name : command.error(`"${name}" is not one of ${names.join(', ')}`)
  command
    .argument('[case...]', `${cases.join(', ')} (default: all)`)
    .option('--runs <n>', 'runs of each side, of which the median is shown', count, 3)
    .option('--sites <name...>', 'web: the sites to crawl', sites)
    .option('--chart <file>', "web: write an SVG chart of the last site's result")
    .option('--hosts <n>', 'hosts: hosts', count, 200)
    .option('--host-pages <n>', 'hosts: pages on each', count, 100)
    .option('--scripted-pages <n>', 'render: pages', count, 500)
    .option(
      '--corpus <path>',
      'content: WCXB, as a folder or a tar file',
      '../shared/data/pages.tar.xz',
    )
    .option(
      '--pdfs <path>',
      'pdf: a folder with files/*.pdf, and truth/*.md for scores',
      '../shared/data/pdf',
    )
    .option('--documents <path>', 'extract: a folder of documents', '../shared/data/formats/files')
    .option('--copies <n>', 'extract: copies of each', count, 20)
    .option('--reloads <n>', 'reload: saves of the plugin', count, 200)
    .option('--edits <n>', 'fresh: pushes, and saved files', count, 60)
    .option('--jobs <n>', 'idle: scheduled jobs', count, 500)
    .option('--idle-seconds <n>', 'idle: how long the daemon is watched', count, 30)
    .option('--files <n>', 'files: small files', count, 100_000)
    .option('--embed-files <n>', "embed: files of Python's manual, up to 317", count, 120)
    .option('--cranfield <path>', 'relevance: the collection', '../shared/data/cranfield')
    .option('--passages <n>', 'search: passages', count, 1_000_000)
    .option('--items <n>', 'queue: items', count, 1_000_000)
    .option('--command-items <n>', 'commands: items in the large input', count, 20_000)
    .option('--interface-sizes <n,n>', 'interfaces: files', counts, [100, 1000, 10_000])
    .addOption(someOf('--servers <name...>', 'outputs: the servers to load', SERVERS))
    .option('--records <n>', 'outputs: records', count, 20_000)
    .option('--rows <n>', 'sql: rows', count, 1_000_000)
    .addOption(someOf('--cluster-parts <name...>', 'cluster: the parts to run', CLUSTER_PARTS))
    .option('--slow-items <n>', 'cluster: items to spread over daemons', count, 8000)
    .option('--cluster-items <n>', 'cluster: items through the queue', count, 200_000)
    .option('--backlog <n>', 'cluster: items waiting in the large store', count, 5_000_000)
    .addOption(someOf('--scale-parts <name...>', 'scale: the parts to run', SCALE_PARTS))
    .option(
      '--sizes <n,n>',
      'scale: items; a folder has a fifth as many',
      counts,
      [500_000, 5_000_000],
    )
    .option('--growth-items <n>', 'scale: items in each unchanged run', count, 50_000)
    .option('--alone', "run only trawld's sides, for profiling")
    .option('--keep', 'keep the inputs, configurations and outputs')
    .parse()
  const settings = command.opts<Settings>()
  settings.sites = settings.sites.flatMap((list) => list.split(',')).map(oneOf(sites))
  return { settings, chosen: command.args.length > 0 ? command.args.map(oneOf(cases)) : cases }
}
