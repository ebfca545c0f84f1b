import { childPart } from "../support/exchange.mjs";

process.on(
  "message",
  childPart((value) => process.send(value)),
);
