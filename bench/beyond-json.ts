// The public data in the forms that programs keep it in, and that JSON cannot hold.
import { times } from "./generate.ts";

export interface PublicData {
  /** By name. Each is encoded as one value. */
  documents: Record<string, unknown>;
  /** By name. Each member of a list is encoded on its own. */
  messages: Record<string, unknown[]>;
  /** Paragraphs from which generated data draws its words. */
  english: string[];
}

type Fields = Record<string, never>;

/** A node of a syntax tree, with a class for each of the commonest types. */
class SyntaxNode {}
class Identifier extends SyntaxNode {}
class Literal extends SyntaxNode {}
class MemberExpression extends SyntaxNode {}
class CallExpression extends SyntaxNode {}
const NODE_CLASSES = { SyntaxNode, Identifier, Literal, MemberExpression, CallExpression };

// The fields of these two are public, so that a peer without a way to encode a class still carries their state.
class Dollars {
  cents: number;
  constructor(cents: number) {
    this.cents = cents;
  }
}

class Position {
  longitude: number;
  latitude: number;
  constructor(longitude: number, latitude: number) {
    this.longitude = longitude;
    this.latitude = latitude;
  }
}

/** The option `types` for these values. */
export const BEYOND_JSON_TYPES = {
  ...NODE_CLASSES,
  Dollars: { class: Dollars, encode: ({ cents }: Dollars) => cents, decode: (cents: number) => new Dollars(cents) },
  Position: {
    class: Position,
    encode: ({ longitude, latitude }: Position) => [longitude, latitude],
    decode: ([longitude, latitude]: number[]) => new Position(longitude, latitude),
  },
};

/** A copy of parsed JSON in which each object is made by `make`, and then given its fields one by one. */
function rebuilt(value: unknown, make: (fields: Fields) => object): unknown {
  if (Array.isArray(value)) return value.map((element) => rebuilt(element, make));
  if (typeof value !== "object" || value === null) return value;
  const copy = make(value as Fields) as Record<string, unknown>;
  for (const [key, field] of Object.entries(value)) copy[key] = rebuilt(field, make);
  return copy;
}

const wordsOf = (text: unknown): string[] => `${text}`.toLowerCase().match(/[a-z]+/g) ?? [];

/** By word, and then by paragraph, how often the word occurs. */
function searchIndex(paragraphs: string[]): Map<string, Map<number, number>> {
  const index = new Map<string, Map<number, number>>();
  for (const [number, paragraph] of paragraphs.entries()) {
    for (const word of wordsOf(paragraph)) {
      const counts = index.get(word) ?? new Map<number, number>();
      index.set(word, counts.set(number, (counts.get(number) ?? 0) + 1));
    }
  }
  return index;
}

function cyclicGraph({ nodes, links }: Record<string, Fields[]>): object[] {
  const people = nodes.map(({ name, group }) => ({ name, group, knows: new Set<object>() }));
  for (const { source, target } of links) {
    people[source].knows.add(people[target]);
    people[target].knows.add(people[source]);
  }
  return people;
}

/** Small Buffers come from Node's pool, as those of a hash or a database's driver do. */
function bytesOf(text: string, length: number): Uint8Array {
  const list = times(length, (i) => text.charCodeAt(i % text.length));
  return globalThis.Buffer?.from(list) ?? Uint8Array.from(list);
}

/** Each is a list of values that are encoded one by one. */
export function beyondJson({ documents, messages, english }: PublicData): Record<string, unknown[]> {
  const [movies, quakes, flights] = [documents.movies, documents.earthquakes, documents.flights] as Fields[][];
  const quakeRows = quakes.map(
    ({ id, properties, geometry }) => ({ id, ...(properties as object), geometry }) as Fields,
  );
  const delays = flights.map(({ delay }) => delay / 60);
  const records = movies.map((movie): [string, object] => [
    `${movie.Title}`,
    {
      released: new Date(movie["Release Date"]),
      budget: movie["Production Budget"],
      tags: new Set([movie["Major Genre"], movie.Source, movie["Creative Type"]]),
    },
  ]);
  return {
    "map-of-records": [new Map(records)],
    "nested-maps": [searchIndex(english)],
    "sets-of-words": [movies.map(({ Title }) => new Set(wordsOf(Title)))],
    "cyclic-graph": [cyclicGraph(documents.graph as Record<string, Fields[]>)],
    "small-buffers": [quakeRows.map(({ id, place, mag }) => ({ place, mag, hash: bytesOf(id, 32) }))],
    vectors: [times(100, (id) => ({ id, vector: Float32Array.from(delays.slice(16 * id, 16 * id + 384)) }))],
    instances: [rebuilt(documents["syntax-tree"], ({ type }) => new (NODE_CLASSES[type as "Literal"] ?? SyntaxNode)())],
    "encoded-classes": [
      quakeRows.map(({ id, sig, geometry: { coordinates } }) => ({
        id,
        damage: new Dollars(100 * sig),
        at: new Position(coordinates[0], coordinates[1]),
      })),
    ],
    "null-prototypes": [rebuilt(flights.slice(0, 1000), () => Object.create(null))],
    sessions: (messages["football-results"] as Fields[]).map(
      ({ date, home_team, away_team, home_score, away_score }) => ({
        token: bytesOf(home_team, 16),
        seen: new Date(date),
        follows: new Set([home_team, away_team]),
        scores: new Map([
          [home_team, home_score],
          [away_team, away_score],
        ]),
      }),
    ),
  };
}
