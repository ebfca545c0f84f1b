// Sends values that only a recent Node can make to the Node that is named, and prints what became of them.
import { spawnChannel } from "../../dist/ipc.js";
import { first } from "../support/iterables.mjs";
import { child } from "../support/programs.mjs";

const SCRIPTS = `Garay Gara Gurung_Khema Gukh Kirat_Rai Krai Ol_Onal Onao Sunuwar Sunu Todhri Todr Tulu_Tigalari Tutg
  Beria_Erfe Berf Sidetic Sidt Tai_Yo Tayo Tolong_Siki`.split(/\s+/);
const patterns = [
  ...SCRIPTS.map((name) => `\\p{Script=${name}}`),
  "[\\P{scx=Tols}]",
  "(?i:a)",
  "\\p{sc=Kawi}",
  "\\\\p\\{sc=Garay\\}",
];
const values = [...patterns.map((source) => new RegExp(source, "u")), new Float16Array(1), /p{sc=Garay}/];

const { channel } = spawnChannel(process.argv[2], [child("plain-counter")], { protocol: "node" });
const results = await Promise.allSettled(values.map((value) => channel.send(value)));
await channel.send("count");
const refused = results.filter(({ reason }) => reason?.code === "UNSAFE_FOR_VERSION").length;
console.log(JSON.stringify({ refused, arrived: await first(channel) }));
await channel.close();
