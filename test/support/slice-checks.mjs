/** Whether a large value comes back through a stream, and timers run meanwhile. Runs in every runtime. */
export async function checkSlices({ serializeToStream, deserializeFromStream }) {
  const rows = Array.from({ length: 300_000 }, (_, id) => ({ id, name: `row ${id}` }));
  let turns = 0;
  const timer = setInterval(() => turns++, 0);
  const copy = await deserializeFromStream(serializeToStream([rows, rows[7], "é”".repeat(1e5)], { immutable: true }));
  clearInterval(timer);
  return [copy[0].at(-1).name, copy[1] === copy[0][7], copy[2].length, turns > 2];
}

export const SLICES_OK = ["row 299999", true, 2e5, true];
