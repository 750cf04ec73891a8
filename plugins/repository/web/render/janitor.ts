import { type ChildProcessByStdio, spawn } from 'node:child_process'
import { once } from 'node:events'
import type { Writable } from 'node:stream'

/** Its input is the browser's process id, and ends when the runner closes it or dies. */
const JANITOR = `
let pid = ''
process.stdin.on('data', (line) => { pid = String(line).trim() })
process.stdin.on('close', () => {
  // The browser leads a process group, except on Windows.
  for (const target of pid ? [-pid, +pid] : []) {
    try { process.kill(target, 'SIGKILL') } catch {}
  }
  const remove = (tries) => {
    try {
      require('node:fs').rmSync(process.argv[1], { recursive: true, force: true })
    } catch {
      if (tries > 0) setTimeout(remove, 100, tries - 1)
    }
  }
  // A browser that was still starting has no id yet, and ends when it finds its pipe closed.
  remove(50)
  if (!pid) setTimeout(remove, 3000, 50)
})`

/** A process that ends the browser and removes its folder, even if the runner is killed. */
export function startJanitor(folder: string) {
  let browser = ''
  let isClosed = false
  let child: ChildProcessByStdio<Writable, null, null>

  /** Resolves once it has cleaned up. One that is killed is replaced. */
  async function keepRunning(): Promise<void> {
    child = spawn(process.execPath, ['--eval', JANITOR, folder], {
      // A signal to the runner's group must not reach it.
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      windowsHide: true,
    })
    child.stdin.on('error', () => {}).write(browser)
    if (isClosed) child.stdin.end()
    const [, signal] = await once(child, 'exit')
    if (signal === 'SIGKILL' || signal === 'SIGTERM') return keepRunning()
  }

  const ended = keepRunning().catch(() => {})
  return {
    watch(pid: number) {
      browser = `${pid}\n`
      child.stdin.write(browser)
    },
    async cleanUp(): Promise<void> {
      isClosed = true
      child.stdin.end()
      await ended
    },
  }
}
