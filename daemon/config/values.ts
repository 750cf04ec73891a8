import { z } from 'trawld/sdk'

/** Names go into keys, paths and URLs unescaped. */
export const namePattern = /^[A-Za-z0-9][\w.-]{0,99}$/
export const nameSchema = z
  .string()
  .regex(
    namePattern,
    'a name has up to 100 letters, digits, ".", "-" and "_", and starts with a letter or digit',
  )

export const throttleSchema = z.object({
  bin: z.string().default('*').describe('A glob for the bins that it applies to, each on its own'),
  rate: z.number().positive().optional().describe('Items a second'),
  concurrency: z.int().positive().optional().describe('Items at once'),
})
