import { byteSize, defineTransformation, z } from 'trawld/sdk'
import { htmlOptions, isCharset } from 'trawld/sdk/content'
import { ocrLanguagePattern } from 'trawld/sdk/setup'
import { createExtract } from './transformation.ts'

export default defineTransformation({
  name: 'extract',
  description:
    'Turns the bytes of a page, PDF, office file, e-mail or archive into title, text and fields',
  revision: 3,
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
    ocrLanguages: z
      .array(z.string().regex(ocrLanguagePattern, 'expected a name such as eng, deu or chi_sim'))
      .min(1)
      .optional()
      .describe('The languages of scans, such as `[deu, eng]`. By default, all that are set up.'),
  }),
  create: createExtract,
})
