import { defineAuthority } from 'trawld/sdk'
import { activeDirectory } from './active-directory.ts'
import { withDirectory } from './connection.ts'
import type { Directory } from './directory.ts'
import { openLdap } from './open-ldap.ts'
import { config } from './options.ts'

const schemaOf = (directory: Directory) =>
  directory.isActiveDirectory ? activeDirectory : openLdap

export default defineAuthority({
  name: 'ldap',
  description: 'Users and their groups in Active Directory or OpenLDAP',
  config,
  create: (options, { network }) => ({
    check: ({ signal }) =>
      withDirectory(options, network, signal, async (directory) => {
        const schema = schemaOf(directory)
        const user = await directory.findAny(schema.users, schema.attributes)
        if (!user) throw new Error(`the account can see no user below ${directory.base}`)
        await schema.check(user, directory)
      }),

    async namesOf(name, { signal }) {
      // A server may end a value at a NUL, and so find someone else.
      if (name === '' || /\p{Cc}/u.test(name)) return undefined
      return withDirectory(options, network, signal, async (directory) => {
        const schema = schemaOf(directory)
        const keys = options.userAttribute ? [options.userAttribute] : schema.nameAttributes
        const filters = [schema.users, options.userFilter ?? []].flat()
        const user = await directory.findUser(name, keys, filters, schema.attributes)
        return user && !schema.isDisabled(user) ? schema.namesOf(user, directory) : undefined
      })
    },
  }),
})
