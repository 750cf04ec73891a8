// An esbuild plugin. It keeps rarely used parts of libraries out of the bundle, which every start reads.
import { locales } from 'zod'

const lazyLocale = (name) => `export const ${name} = () => require('zod/v4/locales').${name}()`

/** Each file's path, and the code that takes its place. */
const replacements = [
  // Nearly half of zod, and the English messages are not among them.
  [/zod[\\/]v4[\\/]locales[\\/]index\.js$/, Object.keys(locales).map(lazyLocale).join('\n')],
  [/multi-byte\.encodings\.cjs$/, "module.exports = () => require('trawld/charset-tables.json')"],
  // A native module must be loaded from its own package.
  [
    /classic-level[\\/]binding\.js$/,
    `const { createRequire } = require('node:module')
    module.exports = createRequire(require.resolve('level'))('classic-level/binding.js')`,
  ],
]

export const unbundled = {
  name: 'unbundled',
  setup(build) {
    for (const [filter, contents] of replacements) {
      build.onLoad({ filter }, () => ({ contents, pluginData: { isReplacement: true } }))
    }
    build.onResolve({ filter: /^(zod|trawld|level)\b/ }, ({ pluginData }) =>
      pluginData?.isReplacement ? { external: true } : undefined,
    )
  },
}
