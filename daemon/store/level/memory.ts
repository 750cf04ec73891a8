import { MemoryLevel } from 'memory-level'
import type { Keyspace } from '../kv/keyspace.ts'
import { KvStore } from '../kv/kv-store.ts'
import type { Store } from '../store.ts'
import { type Database, levelKeyspace } from './level-keyspace.ts'

export function memoryKeyspace(): Keyspace {
  return levelKeyspace(new MemoryLevel({ storeEncoding: 'utf8' }) as Database)
}

/** The real store on a database that is gone when it closes. */
export function openMemoryStore(): Promise<Store> {
  return KvStore.open(memoryKeyspace())
}
