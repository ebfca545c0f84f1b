// What each runtime must do beyond the golden files. Runs in every runtime.
import { checkViews } from "./view-checks.mjs";

const describe = (value) => `${value[Symbol.toStringTag]} ${value} ${value.milliseconds}`;

const temporalValues = () => [
  Temporal.Instant.fromEpochNanoseconds(1234567890123456789n),
  Temporal.ZonedDateTime.from("2026-10-25T02:30:00.000000001+01:00[Europe/Berlin]"),
  Temporal.PlainDate.from("2026-02-28[u-ca=japanese]"),
  Temporal.PlainTime.from("01:02:03.000000004"),
  Temporal.PlainDateTime.from("2026-02-28T01:02"),
  Temporal.PlainYearMonth.from("2026-02"),
  Temporal.PlainMonthDay.from("02-29"),
  Temporal.Duration.from({ days: -2, milliseconds: -1500 }),
];

export async function checkFeatures(core, rich) {
  const copy = (value, codec = core) => codec.deserialize(codec.serialize(value));
  const refuses = (value) => {
    try {
      core.serialize(value);
    } catch (error) {
      return error instanceof core.DataCloneError;
    }
  };
  const error = new TypeError("outer", { cause: new RangeError("inner") });
  const all = copy(
    Object.assign(new AggregateError([Object.assign(new Error("m"), { code: "E" })]), { status: 1 }),
    rich,
  );
  const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, true, ["encrypt"]);
  const [file, key2] = await core.deserializeAsync(await core.serializeAsync([new File(["text"], "name"), key]));
  const abort = new DOMException("m", "AbortError");
  const secretive = Object.assign(new Error("m"), { body: new TextEncoder().encode("token=abc") });
  const resizable = new Uint8Array(new ArrayBuffer(9, { maxByteLength: 99 }));
  resizable.set(secretive.body);
  // Some runtimes give an AggregateError properties that no copy has, and must then refuse it.
  const isExactOrRefused = (value) => {
    try {
      const exact = rich.deserialize(rich.serialize(value, { exact: true }));
      return globalThis.Bun?.deepEquals(exact, value, true) ?? exact.errors[0].message === "m";
    } catch (refusal) {
      return refusal instanceof core.DataCloneError;
    }
  };
  const headers = new Headers({ b: "1", a: "2" });
  // Deno leaves a cache on the object when it is iterated.
  const entries = [...headers].join();
  const withCookie = new Headers({ "x-last": "1", "set-cookie": "2" });
  const form = new FormData();
  form.append("a", "b");
  const texts = ["a", "\x80é", "\ufeffmostly ASCII ’", "\ufeff€", "😀", "a\ud800"].map((unit) => unit.repeat(70_000));
  const checks = {
    error:
      copy(error).stack === error.stack &&
      copy(error).cause instanceof RangeError &&
      Object.keys(copy(error)).length === 0,
    richError: copy(error, rich).stack === error.stack && copy(error, rich).cause instanceof RangeError,
    redaction: copy(secretive, rich).body.join() === new TextEncoder().encode("token=[redacted]").join(),
    resizableRedaction: !copy(Object.assign(new Error("m"), { resizable }), rich)
      .resizable.join()
      .endsWith("97,98,99"),
    exactAggregate: isExactOrRefused(new AggregateError([new Error("m")], "all")),
    iteratedHeaders: [...rich.deserialize(rich.serialize(headers, { exact: true }))].join() === entries,
    // A fingerprint is made of the same list.
    headerOrder: /cookie.*x-last/s.test(String.fromCharCode(...rich.serialize(withCookie))),
    formData: copy(form, rich).get("a") === "b",
    blocks: copy(texts, rich).every((text, i) => text === texts[i]),
    views: checkViews(core, 150) === undefined,
    richViews: checkViews(rich, 150) === undefined,
    wholeError: all instanceof AggregateError && all.errors[0].code === "E" && Object.keys(all).join() === "status",
    domException:
      copy(abort, rich).name === "AbortError" && (abort.stack === undefined || copy(abort, rich).stack === abort.stack),
    coreDomException: copy(abort) instanceof DOMException && core.clone([abort])[0].name === "AbortError",
    file: file.name === "name" && (await file.text()) === "text",
    key: key2.algorithm.length === 128,
    refusals: [
      new URL("a:b"),
      new Headers(),
      new EventTarget(),
      new TextEncoder(),
      Promise.resolve(),
      new WeakMap(),
      new Proxy(new Map(), {}),
    ].every(refuses),
    standardTypes:
      copy(new URL("a:b"), rich).href === "a:b" &&
      copy(new Headers({ a: "b" }), rich).get("a") === "b" &&
      copy(new URLSearchParams("a=b"), rich).get("a") === "b",
    temporal:
      !("Temporal" in globalThis) || temporalValues().every((value) => describe(copy(value, rich)) === describe(value)),
    text: rich.parse(rich.stringify(error)).cause.message === "inner",
    salvage: Object.keys(copy(Object.assign(new Error(), { a: new EventTarget(), b: 1, c() {} }), rich)).join() === "b",
    emptyInstance: Object.keys(copy(new (class {})())).length === 0,
  };
  return Object.keys(checks).filter((name) => !checks[name]);
}
