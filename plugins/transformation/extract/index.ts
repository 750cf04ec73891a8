import { byteSize, defineTransformation, z } from 'trawld/sdk'
import { htmlOptions, isCharset } from 'trawld/sdk/content'
import { createExtract } from './transformation.ts'

export default defineTransformation({
  name: 'extract',
  description:
    'Turns the bytes of a page, PDF, office file, e-mail or archive into title, text and fields',
  revision: 2,
  config: z.object({
    ...htmlOptions,
    charset: z
      .string()
      .refine(isCharset, 'not a known charset, such as `shift_jis` or `windows-1251`')
      .optional()
      .describe('The charset of files that name none and are not UTF-8. By default, detected'),
    maxSize: byteSize()
      .prefault('50MB')
      .describe('A larger file, or one with more characters of text, is skipped.'),
    maxUnpacked: byteSize()
      .prefault('250MB')
      .describe('A file whose compressed content needs more room than this is skipped.'),
  }),
  create: createExtract,
})
