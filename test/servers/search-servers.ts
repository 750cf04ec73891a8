import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { programs } from './programs.ts'
import { freePort, Server } from './server.ts'

/** The quick compiler alone starts sooner. A benchmark passes its own flags. */
const QUICK_JAVA = '-XX:TieredStopAtLevel=1'

function clientOf(url: string, headers = {}) {
  return async (method: string, path: string, body?: unknown): Promise<any> => {
    const response = await fetch(url + path, {
      method,
      headers: { 'content-type': 'application/json', connection: 'close', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      signal: AbortSignal.timeout(60_000),
    })
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`)
    return response.json()
  }
}

export function startOpenSearch({ javaFlags = QUICK_JAVA } = {}) {
  return startSearchNode('opensearch', programs.opensearch(), { javaFlags })
}

export function startOpenSearchWithKnn() {
  const server = new Server()
  // Plugins are found only in the installation, which other tests use without any.
  const home = join(server.dir, 'home')
  cpSync(programs.opensearch(), home, { recursive: true })
  cpSync(programs.opensearchKnn(), join(home, 'plugins/opensearch-knn'), { recursive: true })
  return startSearchNode('opensearch', home, { server })
}

export function startElasticsearch(major: 8 | 9) {
  if (major === 8) return startSearchNode('elasticsearch', programs.elasticsearch8(), {})
  return startSearchNode('elasticsearch', programs.elasticsearch9(), { java: programs.java21() })
}

/** OpenSearch and Elasticsearch are set up alike, but for their names. */
async function startSearchNode(
  name: 'opensearch' | 'elasticsearch',
  home: string,
  { javaFlags = QUICK_JAVA, java = programs.java(), server = new Server() },
) {
  const prefix = name === 'opensearch' ? 'OPENSEARCH' : 'ES'
  const port = await freePort()
  const config = join(server.dir, 'config')
  cpSync(join(home, 'config'), config, { recursive: true })
  const temporary = join(server.dir, 'tmp')
  mkdirSync(temporary)
  // The usual options write logs into the installation.
  writeFileSync(join(config, 'jvm.options'), `-Xms512m\n-Xmx512m\n-Djava.io.tmpdir=${temporary}\n`)
  const settings = {
    'discovery.type': 'single-node',
    'network.host': '127.0.0.1',
    'http.port': port,
    'transport.port': await freePort(),
    'path.data': join(server.dir, 'data'),
    'path.repo': join(server.dir, 'snapshots'),
    'path.logs': join(server.dir, 'logs'),
    'cluster.routing.allocation.disk.threshold_enabled': false,
    ...(name === 'elasticsearch' && { 'xpack.security.enabled': false }),
  }
  writeFileSync(join(config, `${name}.yml`), JSON.stringify(settings))
  const url = `http://127.0.0.1:${port}`
  const call = clientOf(url)
  await server.start({
    command: [join(home, 'bin', name)],
    forks: name === 'elasticsearch',
    env: {
      [`${prefix}_JAVA_HOME`]: java,
      [`${prefix}_PATH_CONF`]: config,
      [`${prefix}_TMPDIR`]: temporary,
      [`${prefix}_JAVA_OPTS`]: javaFlags,
    },
    ready: () => call('GET', '/_cluster/health?wait_for_status=yellow&timeout=2s'),
  })
  return { server, url, call }
}

interface SolrSecurity {
  /** The content of security.json. */
  settings: object
  /** An administrator's `user:password`. */
  login: string
}

export async function startSolr({
  javaFlags = QUICK_JAVA,
  cloud = false,
  security = undefined as SolrSecurity | undefined,
} = {}) {
  const home = programs.solr()
  const server = new Server()
  // The embedded ZooKeeper takes the port 1,000 above.
  const port = await freePort([0, 1000])
  const data = join(server.dir, 'home')
  cpSync(join(home, 'server/solr'), data, { recursive: true })
  mkdirSync(join(server.dir, 'logs'))
  const url = `http://127.0.0.1:${port}/solr`
  if (security) writeFileSync(join(data, 'security.json'), JSON.stringify(security.settings))
  const call = clientOf(url, security && { authorization: `Basic ${btoa(security.login)}` })
  await server.start({
    command: [join(home, 'bin/solr'), 'start', '-f', '-p', `${port}`, ...(cloud ? ['-c'] : [])],
    env: {
      JAVA_HOME: programs.java(),
      SOLR_HOME: data,
      SOLR_LOGS_DIR: join(server.dir, 'logs'),
      SOLR_PID_DIR: server.dir,
      SOLR_JETTY_HOST: '127.0.0.1',
      SOLR_HOST: '127.0.0.1',
      STOP_PORT: `${await freePort()}`,
      SOLR_OPTS: `${javaFlags} -Djava.io.tmpdir=${server.dir}`,
      SOLR_ULIMIT_CHECKS: 'false',
    },
    async ready() {
      await call('GET', cloud ? '/admin/info/health' : '/admin/info/system')
      for (const core of readdirSync(data)) {
        if (existsSync(join(data, core, 'core.properties'))) await call('GET', `/${core}/get?id=x`)
      }
    },
  })
  return { server, url, call }
}
