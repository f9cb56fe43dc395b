/**
 * For every Node process that tests start. V8 then does not optimise WebAssembly, which takes half of the processor
 * time of a short session with the embedded database.
 */
export const NODE_FLAGS = ['--liftoff-only'];
