// What each runtime must do beyond the golden files. Runs in every runtime.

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
  const checks = {
    error:
      copy(error).stack === error.stack &&
      copy(error).cause instanceof RangeError &&
      Object.keys(copy(error)).length === 0,
    noAnnex: rich.serialize(error).join() === core.serialize(error).join(),
    wholeError: all instanceof AggregateError && all.errors[0].code === "E" && Object.keys(all).join() === "status",
    domException:
      copy(abort, rich).name === "AbortError" && (abort.stack === undefined || copy(abort, rich).stack === abort.stack),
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
    emptyInstance: Object.keys(copy(new (class {})())).length === 0,
  };
  return Object.keys(checks).filter((name) => !checks[name]);
}
