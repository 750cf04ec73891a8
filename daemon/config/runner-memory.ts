/** In a file of its own, so that a command can start a runner before it has loaded zod. */
export const RUNNER_MEMORY = 2e9
