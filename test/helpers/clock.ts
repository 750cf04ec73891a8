/** A new promise each time, since a shared one would keep all that ever waited on it in memory. */
export const never = () => new Promise<never>(() => {})
