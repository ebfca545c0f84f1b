// Producers and hand-made frames for the tests of live values. Runs in every runtime.
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const never = () => new Promise(() => {});

export async function* each(...items) {
  yield* items;
}

/** An endless generator, with how many items it has made, and a promise for its `finally`. */
export function endless(make = (index) => index) {
  const state = { count: 0 };
  state.ended = new Promise((resolve) => {
    state.items = (async function* () {
      try {
        for (;;) yield await make(state.count++);
      } finally {
        resolve(true);
      }
    })();
  });
  return state;
}

/** Resolves with `state.count` once that has stopped growing. */
export async function whenStill(state) {
  for (let before = -1; state.count !== before; await sleep(40)) before = state.count;
  return state.count;
}

/** The items of an iterable, and the error that ended them if one did. */
export async function outcome(iterable) {
  const items = [];
  try {
    for await (const item of iterable) items.push(item);
    return { items };
  } catch (error) {
    return { items, error };
  }
}
