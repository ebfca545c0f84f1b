// Runs in every runtime. Each check's result is `true` when it holds.

const next = async (port) => (await port[Symbol.asyncIterator]().next()).value;

/** Whether `copy` gives an object of the same class. Bun 1.3's own clone refuses a WebAssembly.Module. */
function takes(copy, object) {
  try {
    return copy({ object }).object instanceof object.constructor;
  } catch {
    return false;
  }
}

/** The worker's side: marks the shared memory, answers on the transferred port, and sends the rest back. */
function fileList() {
  const transfer = new DataTransfer();
  transfer.items.add(new File(["a"], "a.txt"));
  return transfer.files;
}

export async function serve(wrapPort, scope) {
  const port = wrapPort(scope);
  for await (const error of port) {
    const { shared, moved, reply } = error.cause.cause;
    shared[0] = 42;
    wrapPort(reply).postMessage(new Error("reply", { cause: error.message }));
    delete error.cause.cause.reply;
    port.postMessage(error, [moved.buffer]);
  }
}

export async function checkPorts({ clone, wrapPort }, worker) {
  const { port1, port2 } = new MessageChannel();
  const shared = new Int32Array(new SharedArrayBuffer(8), 4);
  const moved = Uint8Array.of(1, 2, 3).subarray(1);
  const root = { shared, moved, reply: port2 };
  root.error = new Error("outer", { cause: new TypeError("inner", { cause: root }) });
  const port = wrapPort(worker);
  const replies = wrapPort(port1);
  port.postMessage(root.error, { transfer: [moved.buffer, port2] });
  const [back, reply] = [await next(port), await next(replies)];

  const broadcasts = [new BroadcastChannel("checks"), new BroadcastChannel("checks")];
  const [speaker, listener] = broadcasts.map((channel) => wrapPort(channel));
  speaker.postMessage(new Error("all", { cause: 7n }));
  const heard = await next(listener);
  for (const each of [port, replies, speaker, listener, port1, ...broadcasts]) each.close();

  const store = new ArrayBuffer(4);
  const copy = clone(new Error("m", { cause: [shared, store] }), { transfer: [store] });
  copy.cause[0][0]++;
  // The page's policy forbids compiling a module.
  const natives =
    "document" in globalThis
      ? [new ImageData(1, 1), new DOMRect(1, 2), fileList()]
      : [new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0))];
  return {
    natives: natives.every((each) => takes(clone, each) === takes(structuredClone, each)),
    causes: back.cause instanceof TypeError && back.cause.cause.error === back,
    sharedThroughWorkerAndClone: shared[0] === 43 && back.cause.cause.shared[0] === 43,
    transferred: moved.length === 0 && `${back.cause.cause.moved}` === "2,3",
    port: reply.cause === "outer",
    broadcast: heard.cause === 7n,
    cloneTransferred: store.byteLength === 0 && copy.cause[1].byteLength === 4,
  };
}

export const PORTS_OK = {
  natives: true,
  causes: true,
  sharedThroughWorkerAndClone: true,
  transferred: true,
  port: true,
  broadcast: true,
  cloneTransferred: true,
};
