// Writes the libraries' values, or reads them and prints what each shows, beside what it would if it had been made here.
import { fingerprint } from "clonewire/fingerprint";
import { parse, stringify } from "clonewire/rich";
import { shown, types, VALUES } from "../support/library-values.mjs";

const [text = stringify(VALUES, { types })] = process.argv.slice(2);
const shownOf = (values) =>
  Object.entries(values).map(([name, value]) => [name, shown(value, name), fingerprint(value, { types })]);
console.log(JSON.stringify({ text, read: shownOf(parse(text, { types })), made: shownOf(VALUES) }));
