import { describe, expect, test } from "vitest";
import { deserialize, serialize } from "../../src/index.ts";
import { fromHex, thrown, toHex } from "../support/bytes.mjs";
import { expected, outgoing, summary } from "../support/exchange.mjs";
import { PORTS_OK } from "../support/port-checks.mjs";
import { BUNS, child, NODES, report } from "../support/programs.mjs";

const isOld = ({ name }) => name.startsWith("bun@1.3");
const hosts = [...NODES, ...BUNS];
const sides = [...hosts.map((host) => ({ ...host, kind: "ours" })), ...BUNS.map((bun) => ({ ...bun, kind: "stock" }))];

describe.each(sides)("parent: $kind on $name", (parent) => {
  test.each(sides.filter(({ kind }) => kind === "ours" || parent.kind === "ours"))(
    "child: $kind on $name",
    async (side) => {
      const arrives = expected({
        causes: parent.kind === side.kind,
        buffers: ![parent, side].some((each) => each.kind === "stock" && isOld(each)),
      });
      const result = await report(parent.path, `${parent.kind}-parent`, side.path, child(`${side.kind}-child`));
      expect(result).toEqual({ parentGot: arrives, childGot: arrives, exitCode: 0 });
    },
  );
});

test.each(NODES)("$name finds a stock Bun parent's channel through public APIs alone", async ({ path }) => {
  const launcher = ["env", "-u", "NODE_CHANNEL_FD", "CLONEWIRE_CHANNEL_FD=3", path, child("ours-child")];
  const arrives = expected({ causes: false, buffers: true });
  expect(await report(BUNS[0].path, "stock-parent", ...launcher)).toEqual({
    parentGot: arrives,
    childGot: arrives,
    exitCode: 0,
  });
});

describe("stored bytes", () => {
  const exchange = (runtime, maxVersion) =>
    report(runtime.path, "stored", toHex(serialize(outgoing(), { maxVersion })));

  test.each(BUNS)("with $name", async (bun) => {
    const arrives = expected({ causes: false, buffers: !isOld(bun) });
    const [old, standard, withCause] = await Promise.all([13, 14, 15].map((version) => exchange(bun, version)));
    expect(old.read).toEqual(expected({ causes: false, buffers: false }));
    expect(standard.read).toEqual(isOld(bun) ? "refused" : arrives);
    expect(withCause.read).toBe("refused");
    expect(summary(deserialize(fromHex(old.written)))).toEqual(arrives);
  });

  test.each(NODES)("with the v8 module of $name", async (node) => {
    const { read, written } = await exchange(node, 14);
    expect(read).toBe("refused");
    expect(thrown(() => deserialize(fromHex(written))).code).toBe("FOREIGN_FORMAT");
  });
});

test.each(hosts)("workers, ports and clone on $name", async ({ path }) => {
  expect(await report(path, "ports")).toEqual(PORTS_OK);
});
