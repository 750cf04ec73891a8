// What outputs share.
export * from './batches.ts'
export * from './flat-fields.ts'
export * from './listed-record.ts'
export * from './modes.ts'
export * from './sentinel.ts'
