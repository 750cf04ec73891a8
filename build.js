// Node reads each module file separately, and every command and runner is a new process. So the
// package's own code is bundled, with the libraries that every start needs.
import { execFileSync } from 'node:child_process'
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import { unbundled } from './scripts/unbundled.js'

const plugins = readdirSync('plugins').flatMap((kind) =>
  readdirSync(`plugins/${kind}`).map((name) => `plugins/${kind}/${name}/index.ts`),
)
const sdkSubpaths = [
  'atlassian',
  'content',
  'drives',
  'github',
  'http',
  'lucene',
  'output',
  'parts',
  'search',
  'setup',
  'sql',
  'testing',
  'web',
]
const runnerEntries = ['main', 'watchdog-thread', 'loader-hooks', 'import-files', 'host-zod']

// Development dependencies are bundled too. These stay installed, for the SDK's types and Fastify.
const bundled = ['zod', 'undici', 'pino', 'level', 'abstract-level']
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

rmSync('dist', { recursive: true, force: true })
const forNode = {
  bundle: true,
  splitting: true,
  external: Object.keys(dependencies).filter((name) => !bundled.includes(name)),
  plugins: [unbundled],
  // For the libraries that are CommonJS.
  banner: {
    js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);",
  },
  alias: {
    // Its ES module build, which can be imported lazily by name.
    yaml: './node_modules/yaml/browser/index.js',
  },
  metafile: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  outbase: '.',
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
}
// Built apart, since code that both use would be cut into many small files.
const command = await build({ ...forNode, entryPoints: ['daemon/cli/main.ts'] })
const runner = await build({
  ...forNode,
  entryPoints: [
    'daemon/registry/write-manifest.ts',
    ...runnerEntries.map((name) => `daemon/runner/process/${name}.ts`),
    'plugin-sdk/index.ts',
    ...sdkSubpaths.map((name) => `plugin-sdk/${name}/index.ts`),
    ...plugins,
  ],
})
const dashboard = await build({
  entryPoints: ['main.tsx', 'style.css', 'index.html', 'icon.svg'].map(
    (file) => `daemon/dashboard/${file}`,
  ),
  loader: { '.html': 'copy', '.svg': 'copy' },
  metafile: true,
  bundle: true,
  minify: true,
  format: 'esm',
  outdir: 'dist/dashboard',
})

const inputs = [command, runner, dashboard].flatMap(({ metafile }) => Object.keys(metafile.inputs))
const libraries = new Set(
  [...inputs, 'node_modules/jschardet'].flatMap(
    (path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  ),
)
const notices = [...libraries].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry))
  return `# ${name} ${version}\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : license}`
})
writeFileSync('dist/THIRD-PARTY.txt', notices.join('\n\n'))

// Read as JSON on first use, which is quicker than loading it as code.
cpSync('plugin-sdk/content/html/main-content/model.json', 'dist/content-model.json')
cpSync('node_modules/@exodus/bytes/fallback/multi-byte.encodings.json', 'dist/charset-tables.json')

// The package has six copies of its model, and this file is whole with one.
cpSync('node_modules/jschardet/build/index.cjs', 'dist/charset-detector.cjs')

// The API's page needs a sixth of Swagger UI's package, so only that is shipped.
const swaggerBundle = ['swagger-ui-bundle.js', 'swagger-ui-bundle.js.LICENSE.txt']
for (const file of [...swaggerBundle, 'swagger-ui.css', 'LICENSE', 'NOTICE']) {
  cpSync(`node_modules/swagger-ui-dist/${file}`, `dist/swagger-ui/${file}`)
}
execFileSync(process.execPath, ['dist/daemon/registry/write-manifest.js'], { stdio: 'inherit' })
