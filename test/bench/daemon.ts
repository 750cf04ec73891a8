import { randomUUID } from 'node:crypto'
import { request } from 'undici'
import { Program } from './processes.ts'
import { CLI, configure } from './trawld.ts'

const JSON_TYPE = { 'content-type': 'application/json' }

export interface Daemon {
  program: Program
  url: string
  token: string
  /** From starting the process until it says that it is serving. */
  startSeconds: number
  call(method: string, path: string, input?: object): Promise<any>
}

/** Runs `trawld serve` in `dir`, on a free loopback port, for as long as `use` takes. */
export async function withDaemon<T>(
  config: object,
  dir: string,
  use: (daemon: Daemon) => Promise<T>,
): Promise<T> {
  const token = randomUUID()
  configure(dir, { ...config, server: { host: '127.0.0.1', port: 0, token } })
  const start = performance.now()
  const program = new Program([process.execPath, CLI, 'serve', '--json'], dir)
  try {
    await program.until('address', () => program.output.includes('\n'))
    const startSeconds = (performance.now() - start) / 1000
    const { url } = JSON.parse(program.output)
    const call = async (method: string, path: string, input?: object) => {
      const headers = { authorization: `Bearer ${token}`, ...(input && JSON_TYPE) }
      const body = JSON.stringify(input)
      const response = await request(`${url}/api/v1${path}`, { method, headers, body })
      if (response.statusCode < 300) return response.body.json()
      throw new Error(`${method} ${path}: ${await response.body.text()}`)
    }
    return await use({ program, url, token, startSeconds, call })
  } finally {
    await program.stop()
  }
}

/** Waits for the job to come to rest, and resolves to the summary of its last run. */
export async function endOfRun({ call }: Daemon, runId: string): Promise<any> {
  for (;;) {
    const job = await call('GET', '/jobs/bench?wait=60000')
    if (job.lastRun?.runId === runId) return job.lastRun
    if (!['queued', 'running'].includes(job.state)) {
      throw new Error(`the job is ${job.state}: ${job.reason}`)
    }
  }
}

export async function runInDaemon(daemon: Daemon): Promise<any> {
  const { runId } = await daemon.call('POST', '/jobs/bench/start')
  return endOfRun(daemon, runId)
}
