import { defineNotification, duration, PermanentError, secret, tuning, z } from 'trawld/sdk'
import { trustedAuthorities } from 'trawld/sdk/http'
import { toMessage } from './message.ts'

const IMPLICIT_TLS_PORT = 465
const SUBMISSION_PORT = 587
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/

const address = z
  .string()
  .regex(
    /^([^\s@<>]+@[^\s@<>]+|[^\r\n<>]*<[^\s@<>]+@[^\s@<>]+>)$/,
    'expected one address, such as ops@example.org or Ops <ops@example.org>',
  )

const config = z
  .object({
    host: tuning(z.string().min(1).describe('The SMTP server.')),
    port: tuning(
      z
        .int()
        .min(1)
        .max(65_535)
        .optional()
        .describe('Its port. By default, 465 with `tls: implicit`, otherwise 587.'),
    ),
    tls: tuning(
      z
        .enum(['starttls', 'implicit', 'none'])
        .optional()
        .describe(
          '`starttls`, `implicit` (TLS from the first byte) or `none`. By default, `implicit` on port 465, `none` on loopback, otherwise `starttls`.',
        ),
    ),
    user: tuning(z.string().min(1).optional().describe('The name to log in with.')),
    password: secret(
      z.string().min(1).optional().describe('The password. Give it with `user`, or neither.'),
    ),
    from: address.describe('The sender.'),
    to: z.array(address).min(1).describe('The recipients.'),
    timeout: tuning(duration().prefault('30s').describe('How long the server may stay silent.')),
  })
  .refine(({ user, password }) => !user === !password, 'give both user and password, or neither')

export default defineNotification({
  name: 'email',
  description: 'Mails each event through an SMTP server',
  revision: 1,
  config,
  async create({ host, user, password, from, to, timeout, ...options }, { network, log }) {
    const { createTransport } = await import('nodemailer')
    const port = options.port ?? (options.tls === 'implicit' ? IMPLICIT_TLS_PORT : SUBMISSION_PORT)
    const tls = options.tls ?? defaultTls(host, port)
    const transport = createTransport({
      host,
      port,
      secure: tls === 'implicit',
      requireTLS: tls === 'starttls',
      ignoreTLS: tls === 'none',
      tls: { ca: trustedAuthorities(network) },
      auth: user ? { user, pass: password } : undefined,
      connectionTimeout: timeout,
      greetingTimeout: timeout,
      socketTimeout: timeout,
    })

    function fail(error: Error & { responseCode?: number }): never {
      // In SMTP a 5xx reply is final, and a 4xx one asks for another try.
      const Failure = (error.responseCode ?? 0) >= 500 ? PermanentError : Error
      throw new Failure(`Mail server ${host}:${port}: ${error.message}`)
    }

    return {
      async notify(event, { signal }) {
        // nodemailer cannot abort a send, so past this point only `timeout` ends it.
        signal.throwIfAborted()
        const { rejected } = await transport.sendMail({ from, to, ...toMessage(event) }).catch(fail)
        // Not an error, since another try would mail the other recipients twice.
        if (rejected?.length) log.warn({ rejected }, 'The mail server refused some recipients')
      },
      check: () => transport.verify().catch(fail),
      close: () => transport.close(),
    }
  },
})

function defaultTls(host: string, port: number) {
  if (port === IMPLICIT_TLS_PORT) return 'implicit'
  return LOOPBACK.test(host) ? 'none' : 'starttls'
}
