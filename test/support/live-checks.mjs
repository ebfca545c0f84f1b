// Both ends of a live response, for any runtime with `fetch`.
import { each, endless, outcome, sleep } from "./live.mjs";

/** Returns a handler that answers the requests of `checkLive`. */
export function liveHandler({ liveResponse }) {
  const state = { count: 0, hasEnded: false };
  async function* failing() {
    yield new Map([[1n, Uint8Array.of(7)]]);
    throw Object.assign(new RangeError("m"), { code: "E", password: "p" });
  }
  function report() {
    const form = new FormData();
    form.append("file", new File(["é"], "n.txt"));
    const stream = new Response("body").body;
    return { total: sleep(20).then(() => ({ more: each(1, 2) })), rows: failing(), form, stream };
  }
  function flood() {
    const rows = endless(() => new Uint8Array(++state.count && 0x10000));
    rows.ended.then(() => Object.assign(state, { hasEnded: true }));
    return rows.items;
  }
  const routes = { "/live/report": report, "/live/flood": flood, "/live/state": () => state };
  return (request) => liveResponse(routes[new URL(request.url).pathname](), { onError: (error) => error });
}

export const LIVE_OK = {
  more: [1, 2],
  rows: "7 RangeError E [redacted]",
  file: "n.txt é",
  body: "body",
  isHeld: true,
  hasEnded: true,
};

/** `get(path)` resolves with a Response from `liveHandler`. */
export async function checkLive({ deserializeLive }, get) {
  const read = async (path) => deserializeLive(await get(`/live/${path}`));
  const { total, rows, form, stream } = await read("report");
  const { items, error } = await outcome(rows);
  const flood = await read("flood");
  await flood.next();
  // The network's buffers take some megabytes before the producer is held.
  let state = await read("state");
  for (let before = -1; state.count !== before && state.count < 2000; state = await read("state")) {
    before = state.count;
    await sleep(200);
  }
  const isHeld = state.count < 2000 && !state.hasEnded;
  await flood.return();
  for (let tries = 0; tries < 100 && !state.hasEnded; tries++) state = await sleep(50).then(() => read("state"));
  return {
    more: (await outcome((await total).more)).items,
    rows: [items[0].get(1n), error.name, error.code, error.password ?? [], error.stack ?? []].flat().join(" "),
    file: `${form.get("file").name} ${await form.get("file").text()}`,
    body: await new Response(stream).text(),
    isHeld,
    hasEnded: state.hasEnded,
  };
}
