import { parentChannel } from "clonewire/ipc";

try {
  parentChannel();
} catch ({ code }) {
  process.once("message", (message) => process.send([code, message]));
}
