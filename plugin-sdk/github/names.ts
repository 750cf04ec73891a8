// The names that the repository puts in an `acl`, and the authority gives to users.

/** Everyone with an account on the site. */
export const ANY_USER = 'github:user'

/** Those who may read a private repository. */
export const readersOf = ({ id }: { id: string }) => `github:repository:${id}`
