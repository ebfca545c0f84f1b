import { Duplex } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openChannel } from "../../../src/ipc.ts";
import { UNREAD_PAUSE_BYTES } from "../../../src/transport/channel/backpressure.ts";
import { LARGE } from "../../support/large.mjs";

const CAPACITY = 100_000;
const failure = (code) => Object.assign(new Error(code), { code });

/** One end of a connection whose bytes move only when `pump` is called. Like TCP, a kill drops what is under way. */
class End extends Duplex {
  inFlight = [];
  isStalled = false;
  isRead = false;
  finishWrite = undefined;

  _read() {
    this.isRead = true;
  }

  _write(chunk, _, done) {
    if (this.other.isKilled) return done(failure("EPIPE"));
    for (let at = 0; at < chunk.length; at += CAPACITY) this.inFlight.push(chunk.subarray(at, at + CAPACITY));
    this.finishWrite = done;
  }

  _final(done) {
    this.inFlight.push(null);
    done();
  }

  pump() {
    const { other, inFlight, finishWrite } = this;
    if (!this.isStalled && other.isRead && inFlight.length > 0 && !other.destroyed) {
      other.isRead = false;
      other.isRead = other.push(inFlight.shift()) || other.isRead;
    }
    if (finishWrite === undefined || (inFlight.length > 3 && !other.destroyed)) return;
    this.finishWrite = undefined;
    finishWrite(other.destroyed ? failure("EPIPE") : undefined);
  }

  kill() {
    const hasEnded = this.writableFinished && this.inFlight.length === 0;
    this.isKilled = true;
    this.inFlight = [];
    this.destroy();
    if (!hasEnded) this.other.destroy(failure("ECONNRESET"));
  }
}

/** A program that awaits each of its sends, reads and closes in turn, and notes how each went. */
function programOn(end) {
  const channel = openChannel(end, { lingerTimeout: Infinity });
  const reader = channel[Symbol.asyncIterator]();
  const side = {
    end,
    resolved: [],
    seen: [],
    ending: undefined,
    sending: Promise.resolve(),
    reading: Promise.resolve(),
    count: 0,
  };
  const read = async () => {
    const { done, value } = await reader.next().catch((error) => ({ done: error }));
    if (done) side.ending ??= done === true ? "clean" : "error";
    else side.seen.push(value.id);
  };
  const then = (action) => {
    side.sending = side.sending.then(action).catch((error) => expect(error.name).toBe("ChannelError"));
  };
  return Object.assign(side, {
    send(size) {
      const id = side.count++;
      then(() => channel.send({ id, data: Buffer.alloc(size) }).then(() => side.resolved.push(id)));
    },
    close: () => then(() => channel.close()),
    read() {
      side.reading = side.reading.then(read);
    },
    stall() {
      end.isStalled = !end.isStalled;
    },
    kill: () => end.kill(),
    wait() {},
    /** Reads only once all its sends are over, which is how two sides deadlock. */
    async finish() {
      side.close();
      await side.sending;
      await side.reading;
      while (side.ending === undefined) await read();
    },
  });
}

const action = fc.oneof(
  { weight: 30, arbitrary: fc.constantFrom("send", "send", "read", "wait", "wait", "stall") },
  { weight: 2, arbitrary: fc.constant("close") },
  { weight: 1, arbitrary: fc.constant("kill") },
);
const step = fc.tuple(fc.nat(1), action, fc.constantFrom(1, 1, 1000, CAPACITY * 5, UNREAD_PAUSE_BYTES + 1));

test(
  "whatever the order, nothing hangs, and a reader that ends cleanly has seen all that was sent",
  LARGE,
  async () => {
    const endings = new Set();
    const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: "max" }), async (steps) => {
      const ends = [new End(), new End()];
      ends.forEach((end, i) => void Object.assign(end, { other: ends[1 - i] }));
      const sides = ends.map(programOn);
      const turn = () => nextTurn(ends.map((end) => end.pump()));
      for (const [who, name, size] of steps) await turn(sides[who][name](size));
      for (const end of ends) end.isStalled = false;
      let isOver = false;
      const finishing = Promise.all(sides.map((side) => side.finish())).finally(() => {
        isOver = true;
      });
      for (let turns = 0; !isOver; turns++) {
        expect(turns, "turns without an end").toBeLessThan(5000);
        await turn();
      }
      await finishing;
      const wasKilled = steps.some(([, name]) => name === "kill");
      sides.forEach(({ seen, ending }, i) => {
        endings.add(ending);
        expect(seen).toEqual(seen.map((_, id) => id));
        if (ending === "clean") expect(seen).toEqual(expect.arrayContaining(sides[1 - i].resolved));
        if (!wasKilled) expect(ending).toBe("clean");
      });
    });
    await fc.assert(property, { seed: 12, numRuns: 300 });
    expect([...endings].sort()).toEqual(["clean", "error"]);
  },
);
