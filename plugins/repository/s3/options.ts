import { byteSize, secret, tuning, z } from 'trawld/sdk'
import { pathOptions } from 'trawld/sdk/content'
import { webAddress, webHeaders, withoutCredentials } from 'trawld/sdk/http'

/** The bin of objects that are too large to hold by the dozen. */
export const LARGE_OBJECTS = 'large objects'

const credential = webHeaders.valueType.min(1)

export const options = z
  .object({
    bucket: z
      .string()
      .regex(/^[a-z\d][\w.-]*$/i, 'expected the name of a bucket; give a folder as `prefix`')
      .describe("The bucket's name."),
    prefix: z.string().default('').describe('Takes only keys that start with it, such as `docs/`.'),
    endpoint: tuning(
      withoutCredentials(webAddress)
        .optional()
        .describe("The store's address. By default, Amazon's."),
    ),
    region: tuning(
      z
        .string()
        .regex(/^[\w-]+$/, 'expected a region such as eu-west-1')
        .default('us-east-1')
        .describe("The bucket's region."),
    ),
    pathStyle: tuning(
      z
        .boolean()
        .optional()
        .describe(
          'Puts the bucket in the path, instead of the host name. By default, on with `endpoint`.',
        ),
    ),
    accessKeyId: secret(
      credential.optional().describe('Without it or `credentialChain`, requests are anonymous.'),
    ),
    secretAccessKey: secret(credential.optional().describe('Goes with `accessKeyId`.')),
    sessionToken: secret(credential.optional().describe('For temporary credentials.')),
    credentialChain: tuning(
      z
        .boolean()
        .default(false)
        .describe("Without `accessKeyId`, uses the machine's AWS profile or role."),
    ),
    ...pathOptions,
    maxSize: byteSize().prefault('50MB').describe('Larger objects are skipped, not downloaded.'),
    baseUrl: withoutCredentials(z.url())
      .optional()
      .describe("Joined with an object's key to give its `url`. By default, `s3://BUCKET/`."),
  })
  .refine(
    ({ accessKeyId, secretAccessKey }) => !accessKeyId === !secretAccessKey,
    'give both `accessKeyId` and `secretAccessKey`, or neither',
  )

export type Options = z.output<typeof options>
