import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { installConda, installDebian, installNpm, unpackDebian } from './install.ts'

const POSTGRES_VERSIONS = '/usr/lib/postgresql'
const JAVA = '/usr/bin/java'
const PGLITE = ['pglite@0.6.3', 'pglite-pgvector@0.1.3', 'pglite-socket@0.3.4']

function findPostgres(): string | undefined {
  return (existsSync(POSTGRES_VERSIONS) ? readdirSync(POSTGRES_VERSIONS) : [])
    .map((version) => join(POSTGRES_VERSIONS, version, 'bin'))
    .findLast((dir) => existsSync(join(dir, 'initdb')))
}

/** Each installs a server if it is absent, and returns where it is. */
export const programs = {
  postgres() {
    if (!findPostgres()) installDebian('postgresql')
    return findPostgres() as string
  },
  mariadb() {
    installDebian('mariadb-server-core', 'mariadb-client-core')
    return '/usr/sbin/mariadbd'
  },
  pgbouncer: () => unpackDebian('pgbouncer'),
  squid: () => unpackDebian('squid'),
  tinyproxy: () => unpackDebian('tinyproxy-bin'),
  sshd: () => unpackDebian('openssh-server', 'libnss-wrapper'),
  clients: () => installDebian('git', 'openssh-client', 'openssl'),
  java() {
    if (!existsSync(JAVA)) installDebian('default-jre-headless')
    return join(realpathSync(JAVA), '../..')
  },
  pglite: () =>
    installNpm(
      'pglite-0.6.3',
      PGLITE.map((name) => `@electric-sql/${name}`),
    ),
  opensearch: () => installConda('opensearch', '2.19.1'),
  solr: () => installConda('apache-solr', '9.10.1'),
}
