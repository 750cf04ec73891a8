import { execFile } from 'node:child_process'
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { packageRoot } from '../../daemon/installation.ts'
import { answer, numbers, project, toJsonl } from '../helpers/drop-ins.ts'
import type { Project } from '../helpers/project.ts'
import { listen } from '../helpers/server.ts'

const run = (here: Project, folder: string, program: string, ...args: string[]) =>
  promisify(execFile)(program, args, {
    cwd: here.path(folder),
    env: { ...process.env, ...here.env },
  })

/** A registry on loopback, and projects whose npm knows no other. */
async function standInRegistry() {
  const asked: string[] = []
  const published = new Map<string, any>()
  const { url } = await listen((request, response) => {
    const path = decodeURIComponent(request.url.slice(1))
    const found = published.get(path)
    asked.push(path)
    response.statusCode = found ? 200 : 404
    response.end(Buffer.isBuffer(found) ? found : JSON.stringify(found ?? {}))
  })
  return {
    asked,
    project(files?: Record<string, unknown>) {
      const here = project(files)
      here.env = {
        npm_config_registry: url,
        npm_config_noproxy: '127.0.0.1',
        npm_config_cache: here.path('.npm'),
        npm_config_update_notifier: 'false',
      }
      return here
    },
    async publish(here: Project, folder: string) {
      const manifest = JSON.parse(here.read(`${folder}/package.json`))
      const { name, version } = manifest
      const { stdout } = await run(here, folder, 'npm', 'pack', '--ignore-scripts')
      const file = `${name}/-/${stdout.trim()}`
      published.set(file, readFileSync(here.path(`${folder}/${stdout.trim()}`)))
      const latest = { ...manifest, dist: { tarball: `${url}/${file}` } }
      const versions = { ...published.get(name)?.versions, [version]: latest }
      published.set(name, { name, versions, 'dist-tags': { latest: version } })
    },
  }
}

const fromPackages = async (here: Project) =>
  (await here.json('plugin', 'list'))[0].filter((plugin) => plugin.package)

test('a new plugin is packed, and added, upgraded and removed under a serving daemon', async () => {
  const registry = await standInRegistry()
  const author = registry.project()
  const [{ files }] = await author.json('plugin', 'new', 'repository', 'notes')
  const written = files.map((file) => readFileSync(file, 'utf8')).join()
  for (const path of [packageRoot, author.dir]) expect(written).not.toContain(path)
  const { stdout } = await run(author, '.', 'npm', 'pack', '--json', './plugins/notes')
  const [packed] = JSON.parse(stdout)
  expect(packed.files.map(({ path }) => path)).toEqual(['README.md', 'index.ts', 'package.json'])

  const here = registry.project({
    'trawld.yaml': {
      connections: { desk: { use: 'notes' } },
      jobs: { job: { repository: 'desk', ...toJsonl } },
    },
  })
  const daemon = await here.serve()
  expect(await here.cli('plugin', 'add', author.path(packed.filename))).toMatchObject({
    code: 0,
    stdout: 'Added trawld-plugin-notes@0.1.0\n  repository notes\n',
  })
  await daemon.run('job')
  expect(here.texts()).toEqual({ hello: 'A first document' })

  const edit = (file, from, to) => author.write({ [file]: author.read(file).replace(from, to) })
  edit('plugins/notes/package.json', '0.1.0', '0.2.0')
  edit('plugins/notes/index.ts', 'first', 'second')
  await here.json('plugin', 'add', author.path('plugins/notes'))
  await daemon.run('job')
  expect(here.texts()).toEqual({ hello: 'A second document' })

  edit('plugins/notes/index.ts', "name: 'notes'", "name: 'memos'")
  for (const args of [
    ['add', author.path('plugins/notes')],
    ['remove', 'notes'],
  ]) {
    expect(await here.cli('plugin', ...args)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/"notes", which is used by the job job.*plugin_in_use/),
    })
  }
  expect((await here.cli('plugin', 'list')).stdout).toMatch(/notes +trawld-plugin-notes@0\.2\.0/)
  await here.json('plugin', 'remove', 'trawld-plugin-notes', '--force')
  expect((await daemon.api('GET', 'plugins')).map(({ name }) => name)).not.toContain('notes')
  expect(readdirSync(here.path('plugins/_packages'))).toEqual(['.installed'])
  expect(registry.asked).toEqual([])
})

test("a name is added with its dependencies and the host's SDK, and again from its record", async () => {
  const registry = await standInRegistry()
  const imports = `import { z as ofHost } from 'trawld/sdk'
import { z } from 'zod'
import { word } from 'words'`
  const author = registry.project({
    'words/package.json': {
      name: 'words',
      version: '1.0.0',
      type: 'module',
      exports: './index.ts',
      peerDependencies: { trawld: '^7', letters: '^1' },
      scripts: { postinstall: 'exit 1' },
    },
    'words/index.ts': "import letters from 'letters'\nexport const word: string = letters.join('')",
    'letters/package.json': { name: 'letters', version: '1.0.0', dependencies: { trawld: '^5' } },
    'letters/index.js': "module.exports = ['o', 'n', 'e']",
    'numbers/package.json': {
      name: '@acme/numbers',
      version: '2.1.0',
      exports: { '.': { import: { types: './absent.d.ts', default: './src/main.ts' } } },
      dependencies: { words: '^1' },
      peerDependencies: { trawld: '^9' },
    },
    'numbers/src/main.ts': numbers(1, answer('[word, z === ofHost].join()'), imports),
  })
  await Promise.all(
    ['letters', 'words', 'numbers'].map((folder) => registry.publish(author, folder)),
  )

  const first = registry.project()
  expect(await first.json('plugin', 'add', '@acme/numbers@^2')).toEqual([
    {
      package: '@acme/numbers',
      version: '2.1.0',
      plugins: [{ kind: 'repository', name: 'numbers' }],
    },
  ])
  expect(await fromPackages(first)).toMatchObject([{ name: 'numbers' }])

  author.write({ 'words/package.json': { name: 'words', version: '1.1.0' } })
  await registry.publish(author, 'words')
  const second = registry.project({
    'trawld.yaml': { jobs: { job: { repository: 'numbers', ...toJsonl } } },
  })
  second.env.npm_config_cache = first.env.npm_config_cache
  const record = 'plugins/_packages/@acme+numbers'
  cpSync(first.path(record), second.path(record), { recursive: true })
  await second.json('plugin', 'add')
  await second.json('run')
  expect(second.texts()).toEqual({ n0: 'one,true' })
  expect(await second.cli('plugin', 'add')).toMatchObject({ code: 0, stdout: '' })
  expect(registry.asked).not.toContain('trawld')
})

test('a git URL is added, and its scripts run only when asked to', async () => {
  const registry = await standInRegistry()
  const mark = 'node -e "fs.writeFileSync(process.env.MARK, process.version)"'
  const here = registry.project({
    'trawld.yaml': {},
    'source/index.ts': numbers(1, answer("'text'")),
    'source/package.json': {
      name: 'counting',
      version: '1.0.0',
      peerDependencies: { trawld: '*' },
      scripts: { prepare: mark, postinstall: mark },
    },
  })
  here.env.MARK = here.path('mark')
  const git = (...args) => run(here, 'source', 'git', ...args)
  await git('init')
  await git('add', '.')
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.org', 'commit', '-m', 'Start')

  await here.json('plugin', 'add', `git+file://${here.path('source')}`)
  expect(existsSync(here.path('mark'))).toBe(false)
  await here.json('plugin', 'add', './source', '--run-scripts')
  expect(existsSync(here.path('mark'))).toBe(true)
  expect(await here.json('plugin', 'remove', 'numbers')).toMatchObject([{ package: 'counting' }])
  expect(registry.asked).toEqual([])
})

test('a package that is refused changes nothing, and the reason is given', async () => {
  const registry = await standInRegistry()
  const plugin = numbers(1, answer("'text'"))
  const refuse = async (spec: string, code: string, reason: RegExp) => {
    const here = registry.project({
      'it/package.json': { name: 'it', version: '1.0.0' },
      'it/index.ts': code,
    })
    const { stderr } = await here.cli('plugin', 'add', '--', spec)
    expect(stderr).toMatch(reason)
    expect(readdirSync(here.dir).filter((name) => name !== '.npm')).toEqual(['it'])
  }
  await Promise.all([
    refuse('./it', 'export const a = 1', /it@1.0.0 was not added: it holds no plugin/),
    refuse('./it', "import 'absent'", /did not load: Cannot find package 'absent'/),
    refuse('./it', plugin.replace('numbers', 'web'), /"web" is taken by a bundled plugin/),
    refuse('absent', plugin, /404.*install_failed/s),
    refuse('it; touch made', plugin, /Invalid tag name/),
    refuse('--global', plugin, /not a package's name/),
    refuse('owner/typo', plugin, /no file or folder owner\/typo/),
  ])
})
