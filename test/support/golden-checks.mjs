// Checks a build against the golden files. Runs in every runtime.
import { cases, causeCases, lossesOf, MISREAD_BY_OLD_BUN, optionsFor } from "./cases.mjs";
import { snapshot } from "./snapshot.mjs";

/** `load(name)` gives the bytes of a golden file. Returns the number of checks and the names of those that failed. */
export async function checkGolden({ serialize, deserialize }, load) {
  const failed = [];
  let count = 0;
  const check = (name, actual, expected) => {
    count++;
    if (actual !== expected) failed.push(name);
  };
  for (const version of [13, 14, 15, 16]) {
    for (const [name, make] of Object.entries(version > 14 ? causeCases : cases)) {
      const bytes = await load(`v${version}/${name}`);
      const expected = snapshot(make(), lossesOf(name, version));
      check(`read v${version}/${name}`, snapshot(deserialize(bytes)), expected);
      if (version === 13 && name === MISREAD_BY_OLD_BUN) continue;
      const written = serialize(make(), { maxVersion: version, ...optionsFor(name) });
      check(`round trip v${version}/${name}`, snapshot(deserialize(written)), expected);
      // Without Buffer, there is nothing to put in an envelope.
      if (globalThis.Buffer || bytes[0] !== 0xff) check(`write v${version}/${name}`, written.join(), bytes.join());
    }
  }
  return { count, failed };
}
