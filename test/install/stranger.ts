import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'
import { onTestFinished } from 'vitest'
import { packageRoot } from '../../daemon/installation.ts'
import { Project } from '../helpers/project.ts'

/** All that is on the stranger's PATH beside Node, so an install that compiles will fail. */
const TOOLS = ['npm', 'git', 'sh', 'basename', 'sed', 'uname']

/** What `npm run` says of the checkout, which an inner npm or trawld would take for its own. */
const OF_THE_CHECKOUT = /^(npm_(package_|lifecycle_|command$|config_\w*prefix$)|NODE_PATH$)/

const NODE_WARNING = /\(node:\d+\) .*Warning/

function which(name: string): string {
  const found = (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, name))
  const path = found.find(existsSync)
  if (!path) throw new Error(`the install tests need ${name}`)
  return path
}

/** A folder outside the checkout, where commands run with nothing of the checkout's in reach. */
export class Stranger extends Project {
  constructor(node = process.execPath) {
    super()
    mkdirSync(this.path('bin'))
    symlinkSync(node, this.path('bin/node'))
    for (const name of TOOLS) symlinkSync(which(name), this.path(`bin/${name}`))
  }

  /** The folder and the variables that its commands get. */
  get options() {
    const inherited = Object.entries(process.env).filter(([name]) => !OF_THE_CHECKOUT.test(name))
    const env = {
      ...Object.fromEntries(inherited),
      PATH: this.path('bin'),
      npm_config_engine_strict: 'true',
      npm_config_audit: 'false',
      TRAWLD_SETUP_DIR: this.path('setup'),
    }
    return { cwd: this.dir, env }
  }

  /** Resolves to what a command prints. Throws if it fails, or if Node warns of anything. */
  async run(program: string, ...args: string[]): Promise<string> {
    const running = promisify(execFile)(program, args, this.options)
    const { stdout, stderr } = await running.catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}`)
    })
    if (program !== 'npm' && NODE_WARNING.test(stderr)) throw new Error(stderr)
    return stdout
  }

  /** Starts `trawld serve`, which ends with the test. */
  async start(trawld: string) {
    const child = spawn(trawld, ['serve', '--port', '0', '--json'], {
      ...this.options,
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    const exited = once(child, 'exit').then(([code]) => code)
    const stop = () => {
      child.kill('SIGTERM')
      return exited
    }
    onTestFinished(stop)
    for await (const line of createInterface({ input: child.stdout })) {
      return { url: JSON.parse(line).url as string, stop }
    }
    throw new Error(`trawld serve ended with status ${await exited}`)
  }

  /** Commits the checkout as it stands, uncommitted work included, and returns the git URL. */
  async publishCheckout(): Promise<string> {
    const listed = execFileSync('git', ['ls-files', '-z', '-co', '--exclude-standard'], {
      cwd: packageRoot,
      encoding: 'utf8',
    })
    for (const file of listed.split('\0').filter(Boolean)) {
      const source = join(packageRoot, file)
      if (existsSync(source)) cpSync(source, this.path(`source/${file}`))
    }
    const settings = ['user.name=test', 'user.email=test@example.org', 'commit.gpgsign=false']
    const git = (...args: string[]) =>
      this.run('git', '-C', 'source', ...settings.flatMap((setting) => ['-c', setting]), ...args)
    await git('init')
    await git('add', '.')
    await git('commit', '--quiet', '--message', 'The checkout')
    return `git+file://${this.path('source')}`
  }
}
