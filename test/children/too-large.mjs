// Writes a value that is past 2 GiB with the module named second, and prints the error.
const { serialize } = await import(process.argv[3]);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

const SCENARIOS = {
  "long strings and then rows": () => {
    const long = Buffer.alloc(2 ** 26, "x").toString("latin1");
    // Slices of one string, each of another length.
    return serialize([times(32, (i) => long.slice(2000 + i)), times(50_000, (id) => ({ id, name: `row ${id}` }))]);
  },
  "a tree that doubles forty times": () =>
    serialize(
      times(40, Number).reduce((half) => [half, half], Array(50).fill("a")),
      { tree: true },
    ),
};

try {
  SCENARIOS[process.argv[2]]();
} catch ({ name, code, path }) {
  console.log(JSON.stringify({ name, code, path }));
}
