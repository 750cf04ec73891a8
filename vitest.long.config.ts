import { defaultExclude, defineConfig } from 'vitest/config'
import usual, { longTests } from './vitest.config.ts'

export default defineConfig({
  resolve: usual.resolve,
  test: { ...usual.test, include: longTests, exclude: defaultExclude },
})
