// Prints all that a program can see of its channel to the parent. The parent sends one message.
import { EventEmitter, once } from "node:events";
import { getOneMessage, sendMessage } from "execa";

const seen = { changes: [], errors: [] };
const outcomeOf = (action) => {
  try {
    return action();
  } catch ({ name, code }) {
    return `${name} ${code}`;
  }
};
const isListed = () => process.eventNames().includes("message");

seen.members = ["send", "disconnect", "channel", "connected"].map((key) => [
  typeof process[key],
  Object.keys(process).includes(key),
]);
seen.control = ["ref", "unref", "refCounted", "unrefCounted", "fd"].map((key) => typeof process.channel[key]);
seen.shapes = [process.channel instanceof EventEmitter, process.send.length, process.connected];

seen.first = await getOneMessage();
await sendMessage("second");

for (const change of ["newListener", "removeListener"])
  process.on(change, (event, listener) => event === "message" && seen.changes.push([change, typeof listener]));
const listener = () => {};
seen.listening = [
  isListed(),
  process.on("message", listener) === process,
  isListed(),
  process.listenerCount("message"),
];
process.off("message", listener).once("message", listener).removeAllListeners("message");
seen.listening.push(isListed());

seen.sends = [[], [1], [1, null], [1, {}], [1, undefined, 5], [1, null, {}, () => {}]].map((args) =>
  outcomeOf(() => process.send(...args)),
);
seen.callback = await new Promise((resolve) => process.send(1, (...args) => resolve(args)));
seen.isFullAtLast = Array.from({ length: 3 }, () => process.send("x".repeat(4e6))).at(-1) === false;
await new Promise((resolve) => process.send(1, resolve));

const disconnected = once(process, "disconnect");
process.disconnect();
seen.disconnecting = process.connected;
await disconnected;
process.on("error", ({ code }) => seen.errors.push(code));
process.disconnect();
seen.after = [process.channel, process.connected, process.send(1)];
process.on("exit", () => console.log(JSON.stringify(seen)));
