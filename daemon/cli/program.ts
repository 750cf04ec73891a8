import { Argument, Command, InvalidArgumentError, Option } from 'commander'
import { pluginKinds } from '../../plugin-sdk/kinds.ts'
import { scopes } from '../api/scopes.ts'
import { packageVersion } from '../installation.ts'
import { itemStates, itemStatuses, searchModes } from '../lists.ts'

// Only names and help live here. Each command's code loads when it runs, which keeps `--help` quick.

function wholeNumber(least: number, most: number) {
  return (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`)
  }
}

/** For an option that may be given again. A variadic one would swallow the arguments after it. */
const repeated = (value: string, earlier: string[] = []) => [...earlier, value]

// biome-ignore lint/suspicious/noExplicitAny: commander gives arguments and flags no types
type Action = (args: any[], flags: any) => Promise<number>

function add(parent: Command, usage: string, description: string, action: Action): Command {
  const command = parent.command(usage).description(description)
  return command.action(async () => {
    process.exitCode = await action(command.processedArgs, command.optsWithGlobals())
  })
}

function needingRunner(action: Action): Action {
  return async (args, flags) => {
    const { withHeadStart } = await import('./head-start.ts')
    return withHeadStart(flags.config, () => action(args, flags))
  }
}

function withModes(command: Command): Command {
  return command
    .addOption(
      new Option('--full', 'fetch everything again, trusting no version or cursor').conflicts(
        'minimal',
      ),
    )
    .option('--minimal', 'take only what the source reports as changed; delete nothing unreached')
}

function addDefinitionCommands(parent: Command, collection: 'jobs' | 'connections'): void {
  const definitions = () => import('./commands/definitions.ts')
  add(parent, 'show <name>', 'print its definition, with secrets masked', async ([name], flags) =>
    (await definitions()).show(collection, name, flags),
  )
  add(
    parent,
    'put <name> <file>',
    'create or replace it, from a YAML or JSON file or "-"',
    async ([name, file], flags) => (await definitions()).put(collection, name, file, flags),
  )
}

function addJobCommands(job: Command): void {
  const controls = {
    start: 'begin a run',
    restart: 'abort any run, and begin a new one',
    pause: 'halt the run, keeping its queue',
    resume: 'go on with a paused or failed run',
    abort: 'end the run, deleting nothing',
    'approve-deletions': 'let the deletions and changes that are held now go ahead',
    redeliver: 'write every document to the outputs again',
    'reset-cursor': 'make the next run list everything',
  } as const
  const wait = [
    '--wait',
    'follow it to its end, as happens anyway when no daemon is serving',
  ] as const
  for (const name of Object.keys(controls) as (keyof typeof controls)[]) {
    const command = add(job, `${name} <job>`, controls[name], async ([job], flags) =>
      (await import('./commands/control.ts')).control(name, job, flags),
    )
    if (name === 'start' || name === 'restart') {
      withModes(command).option(
        '--run-id <id>',
        'your own id for the run; the same id twice starts once',
      )
    }
    if (!['pause', 'abort', 'reset-cursor'].includes(name)) command.option(...wait)
  }
  add(
    job,
    'delete <job>',
    'remove its documents from its outputs, and then the job',
    async ([name], flags) => (await import('./commands/control.ts')).deleteJob(name, flags),
  )
    .option('--keep-documents', 'leave the outputs as they are')
    .option('--output <name>', 'only this retired output; the job stays')
    .option(...wait)
  const prefix = ['--prefix <text>', 'only ids that start with this'] as const
  add(
    job,
    'accept-failures <job> [ids...]',
    'stop known failures from making runs partial, until their causes change',
    async ([name, ids], flags) =>
      (await import('./commands/control.ts')).acceptFailures(name, ids, flags),
  )
    .option('--code <n>', 'only failures with this code', wholeNumber(0, 1e9))
    .option(...prefix)
    .option('--undo', 'take the acceptance back')
  add(
    job,
    'move <job>',
    'in a cluster, tie a job that uses local files to this daemon',
    async ([name], flags) => (await import('./commands/control.ts')).moveJob(name, flags),
  )
  add(job, 'list', 'list the jobs', async (_, flags) =>
    (await import('./commands/status.ts')).status(undefined, flags),
  )
  addDefinitionCommands(job, 'jobs')

  const report = (
    name: 'runs' | 'documents' | 'queue' | 'failures' | 'seeds',
    description: string,
  ) =>
    add(job, `${name} <job>`, description, async ([job], flags) =>
      (await import('./commands/reports.ts')).report(name, job, flags),
    ).option('--limit <n>', 'the most to show (default: 100)', wholeNumber(1, 1e9))
  report('runs', 'list its runs, newest first')
  report('documents', 'list its items')
    .option('--state <state>', itemStates.join(', '))
    .option('--status <status>', itemStatuses.join(', '))
    .option('--warned', 'only those that could not be read in full')
    .option('--code <n>', "the last outcome's code", wholeNumber(0, 1e9))
    .option(...prefix)
  report('queue', 'list its queue')
    .option('--group-by <what>', 'bin, status or prefix')
    .option(...prefix)
  report('failures', 'group its failed items by cause')
  report('seeds', 'list its seeds')
}

const scopeOption = (description: string) =>
  new Option('--scope <scope>', description).choices(scopes)
const onlyJob = ['--job <job>', 'only for this job; repeatable', repeated] as const

function addTokenCommands(token: Command): void {
  const tokens = () => import('./commands/tokens.ts')
  add(token, 'create <name>', 'make a token, and print it this once', async ([name], flags) =>
    (await tokens()).createToken(name, flags),
  )
    .addOption(scopeOption('what it may do').makeOptionMandatory())
    .option(...onlyJob)
  add(token, 'list', 'list the tokens', async (_, flags) => (await tokens()).listTokens(flags))
  add(token, 'revoke <name>', 'end a token at once', async ([name], flags) =>
    (await tokens()).revokeToken(name, flags),
  )
}

function addPluginCommands(plugin: Command): void {
  add(plugin, 'list', 'list the plugins, and why any did not load', async (_, flags) =>
    (await import('./commands/plugin-list.ts')).listPlugins(flags),
  )
  add(
    plugin,
    'add [spec]',
    'install or upgrade a package of plugins: a name, tarball, folder or git URL (default: those recorded)',
    async ([spec], flags) => (await import('./commands/plugin-add.ts')).addPlugin(spec, flags),
  )
    .option('--run-scripts', "run the packages' install scripts")
    .option('--force', 'upgrade even if that takes a plugin away from a job')
  add(
    plugin,
    'remove <name>',
    "remove a package, by its name or a plugin's",
    async ([name], flags) =>
      (await import('./commands/plugin-remove.ts')).removePlugin(name, flags),
  ).option('--force', 'even if a job uses it')
  add(
    plugin,
    'types <folder>',
    "link the SDK's types again, as in a fresh clone",
    async ([folder]) => (await import('./commands/plugin-types.ts')).relinkTypes(folder),
  )
  add(plugin, 'new', 'write a working plugin, with a test', async ([kind, name], flags) =>
    (await import('./commands/plugin-new.ts')).newPlugin(kind, name, flags),
  )
    .addArgument(new Argument('<kind>').choices(pluginKinds))
    .argument('<name>')
    .option('--dir <folder>', 'where to put it (default: the first plugin directory)')
  add(
    plugin,
    'try <path-or-name>',
    'run a plugin on a few items and print what it produced',
    async ([path], flags) => (await import('./commands/plugin-try.ts')).tryPlugin(path, flags),
  )
    .option('--set <key=value>', "an option of the plugin's, read as YAML; repeatable", repeated)
    .option('--from <source>', 'a folder or URL to take documents from (default: three samples)')
    .option('--limit <n>', 'how many documents (default: 5)', wholeNumber(1, 10_000))
    .addOption(new Option('--id <id>', 'process this item, and do not seed').conflicts('cursor'))
    .option('--item-data <json>', "that item's data")
    .option('--cursor <json>', 'seed from this cursor; text that is not JSON is a string')
    .option('--user <name>', 'the user to ask an authority about')
    .option('--requests', 'show each HTTP request, with secrets masked')
    .option(
      '--inspect [port]',
      'wait for a debugger on 127.0.0.1 (default: 9229)',
      wholeNumber(0, 65_535),
    )
    .option('--watch', 'repeat whenever the plugin is saved')
  add(
    plugin,
    'test <path>',
    "run a plugin's *.test.ts files, with nothing to install",
    async ([path], flags) => (await import('./commands/plugin-test.ts')).testPlugin(path, flags),
  )
}

function addSearchCommands(program: Command): void {
  const asReader = (command: Command) =>
    command
      .option('--user <name>', "only what this user may see, as each job's authority has it")
      .option('--reader <name>', 'only what a reader with this name may see; repeatable', repeated)
      .option('--output <name>', 'ask this output, by its plugin or connection')

  const search = needingRunner(async ([words], flags) =>
    (await import('./commands/search.ts')).search(words, flags),
  )
  asReader(add(program, 'search <words...>', 'find the passages that answer a question', search))
    .option('--limit <n>', 'the most results (default: 10)', wholeNumber(1, 1000))
    .option('--job <job>', "only this job's documents; repeatable", repeated)
    .option('--filter <condition>', 'such as type=pdf or modified>=2026; repeatable', repeated)
    .addOption(
      new Option('--mode <mode>', 'how to rank (default: hybrid, if a job has vectors)').choices(
        searchModes,
      ),
    )
    .option('--per-document <n>', 'the most results from one (default: 1)', wholeNumber(1, 1000))
    .option('--duplicates', 'keep results whose texts are equal')
    .option('--rerank', "reorder the first results with the embed step's reranker")
    .option('--text', 'print each passage whole')

  const show = needingRunner(async ([target], flags) =>
    (await import('./commands/show.ts')).show(target, flags),
  )
  asReader(add(program, 'show <id-or-url>', 'print a document as it is indexed', show))
    .option('--job <job>', 'ask only this job')
    .option('--parts', 'print each part, with its headings and citation')

  const mcp: Action = async (_, flags) => (await import('./commands/mcp.ts')).mcp(flags)
  asReader(add(program, 'mcp', 'let an assistant search and read, over standard input', mcp))
    .addOption(new Option('--all', 'restricted documents too').conflicts(['reader', 'user']))
    .option('--job <job>', "only this job's documents; repeatable", repeated)
}

export function createProgram(): Command {
  const program = new Command('trawld')
    .description('Keeps search indexes and other stores in step with sites, folders and databases.')
    .version(packageVersion)
    .option('--config <file>', 'the configuration (default: ./trawld.yaml, if there is one)')
    .option('--data <dir>', 'the data directory (default: ./trawld-data)')
    .option('--json', 'print results as JSON')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride()
    .addHelpText(
      'after',
      '\nTo begin:\n  trawld run https://example.org/docs/\n  trawld search some words',
    )

  add(
    program,
    'init',
    'write a starting configuration, and a schema for editors',
    async (_, flags) => (await import('./commands/init.ts')).init(flags),
  )
  withModes(
    add(
      program,
      'run [job-or-source...]',
      'run jobs to the end: all, those named, or one for a URL or folder',
      needingRunner(async ([sources], flags) =>
        (await import('./commands/run.ts')).run(sources, flags),
      ),
    ),
  )
    .option('--approve-deletions', 'approve the deletions and changes that are held now')
    .option('--semantic', 'have a URL or folder searched by meaning too, with a local model')
    .option('--dry-run', 'list what would change, and change nothing')
  add(
    program,
    'serve',
    'run the daemon: schedules, hot reload, the API and the dashboard',
    async (_, flags) => (await import('./commands/serve.ts')).serve(flags),
  )
    .option('--host <host>', 'the address to listen on (default: 127.0.0.1)')
    .option('--port <port>', 'the port to listen on (default: 7700)', wholeNumber(0, 65535))
  addSearchCommands(program)
  add(program, 'status [job]', 'show how jobs stand', async ([job], flags) =>
    (await import('./commands/status.ts')).status(job, flags),
  )
  add(
    program,
    'explain <id-or-url>',
    'say why a document is, or is not, in the outputs',
    async ([target], flags) => (await import('./commands/explain.ts')).explain(target, flags),
  )
    .option('--job <job>', 'ask only this job')
    .option('--user <name>', 'also say whether this user can find it, and why')
  add(
    program,
    'refresh <ids-or-urls...>',
    'process these items now, without a run',
    needingRunner(async ([targets], flags) =>
      (await import('./commands/refresh.ts')).refresh(targets, flags),
    ),
  ).option('--job <job>', 'the job that they belong to, if it cannot be told')
  add(
    program,
    'check [job-or-connection...]',
    'validate the configuration, and test each connection',
    async ([names], flags) => (await import('./commands/check.ts')).check(names, flags),
  )
  add(
    program,
    'connect <connection-or-job>',
    "get a person's OAuth consent in their browser, and store the tokens",
    async ([name], flags) => (await import('./commands/connect.ts')).connect(name, flags),
  ).option(
    '--port <n>',
    'for a provider that needs a fixed redirect address',
    wholeNumber(1, 65_535),
  )
  add(program, 'dashboard', 'print a link that opens the dashboard, signed in', async (_, flags) =>
    (await import('./commands/dashboard.ts')).dashboard(flags),
  )
    .addOption(scopeOption('what the browser may do (default: admin)'))
    .option(...onlyJob)
  add(program, 'audit', 'list who changed what, newest first', async (_, flags) =>
    (await import('./commands/reports.ts')).report('audit', '', flags),
  )
    .option('--job <job>', "only this job's")
    .option('--token <name>', 'only those made with this token')
    .option('--limit <n>', 'the most to show (default: 100)', wholeNumber(1, 1e9))
  const transfers = { backup: 'save all state to a file, while jobs run', restore: 'load a backup' }
  for (const name of ['backup', 'restore'] as const) {
    add(program, `${name} <file>`, transfers[name], async ([file], flags) =>
      (await import('./commands/backup.ts')).transfer(name, file, flags),
    ).option('--job <job>', 'only this job')
  }

  addTokenCommands(program.command('token').description('make and revoke tokens for the API'))
  addJobCommands(program.command('job').description('control, define and report on one job'))
  addPluginCommands(program.command('plugin').description('list, add, write and try plugins'))

  const setup = program.command('setup').description('fetch an optional part, once for this user')
  add(setup, 'ocr', 'fetch what reads scans and pictures of documents', async (_, flags) =>
    (await import('./commands/setup.ts')).setupOcr(flags),
  ).option('--languages <list>', 'languages to add to English, such as deu,fra')
  add(
    setup,
    'models [name...]',
    'fetch what embeds text on this machine: the default model, or those named',
    async ([names], flags) =>
      (await import('./commands/setup-models.ts')).setupModels([names].flat(), flags),
  )

  const definitions = () => import('./commands/definitions.ts')
  const connection = program.command('connection').description('define connections')
  add(connection, 'list', 'list them, with the jobs that use them', async (_, flags) =>
    (await definitions()).listConnections(flags),
  )
  addDefinitionCommands(connection, 'connections')
  add(connection, 'delete <name>', 'remove one that no job uses', async ([name], flags) =>
    (await definitions()).deleteConnection(name, flags),
  )

  const config = program.command('config').description('move definitions between installations')
  add(
    config,
    'export [file]',
    'write every job and connection as YAML, with secrets masked',
    async ([file], flags) => (await definitions()).exportConfig(file, flags),
  )
  add(
    config,
    'import <file>',
    'store the jobs and connections of a YAML file',
    async ([file], flags) => (await definitions()).importConfig(file, flags),
  )
  return program
}
