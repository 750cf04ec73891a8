// This imports nothing, so that `--help` and the dashboard can use it.

export const itemStates = [
  'waiting',
  'retrying',
  'active',
  'held',
  'deleting',
  'unlinked',
  'indexed',
  'absent',
] as const
export type ItemState = (typeof itemStates)[number]

export const itemStatuses = ['ok', 'unchanged', 'container', 'skipped', 'gone', 'failed'] as const

export const searchModes = ['keyword', 'semantic', 'hybrid'] as const
