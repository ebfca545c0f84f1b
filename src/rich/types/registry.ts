/** A class, whether or not its constructor is public. */
export interface Class<T> {
  readonly prototype: T;
}

/** What lets a class change while data of its earlier forms is still stored. */
export interface Versioning<Data = unknown> {
  /** Raise it whenever what is stored changes. Default 1, which is also the version of data that was stored without one. */
  version?: number;
  /** The names under which the class was stored before. */
  aliases?: readonly string[];
  /** Turns data that was stored at the earlier version `from` into today's: the input of `decode`, or else the instance's fields. */
  // biome-ignore lint/suspicious/noExplicitAny: the type of old data is known only to the author of `migrate`
  migrate?(data: any, from: number): Data;
}

/** A class that is restored by its prototype, and has a version or earlier names. */
export interface ClassType<T> extends Versioning {
  class: Class<T>;
}

/** How to write and restore a class whose state is not in its own properties. */
export interface CustomType<T, Data = unknown> extends Versioning<Data> {
  class: Class<T>;
  /** Returns what to store. It may hold any value that the codec can write. */
  encode(value: T): Data;
  /** Makes the value from what was stored. With `create`, fills in `created` and returns it. It must not return a promise. */
  decode(data: Data, created: T): T;
  /** Makes an empty value before its data is read. Needed only if that data can lead back to the value. */
  create?(): T;
  /** Claims an instance of a class that is not registered, such as a second copy of this one. It is asked once for each prototype. */
  is?(value: object): boolean;
}

/** The classes of a codec, by the name that is stored. `Types` maps each name to the type of its instances, and is inferred. */
export type TypeTable<Types> = {
  [Name in keyof Types]: Class<Types[Name]> | CustomType<Types[Name]> | ClassType<Types[Name]>;
};

/** Returns `type` unchanged, having checked that `decode` takes what `encode` gives. */
export function customType<T, Data>(type: CustomType<T, Data>): CustomType<T, Data> {
  return type;
}

/** Marks a ready-made entry whose data is searched for secrets inside an Error, as a Map's entries are. */
export const COLLECTION: unique symbol = /* @__PURE__ */ Symbol.for("clonewire.collection");

export interface Registered {
  name: string;
  class: Class<unknown>;
  prototype: object;
  version: number;
  migrate: Versioning["migrate"];
  /** Absent for a class that is restored by its prototype. */
  custom: CustomType<object> | undefined;
  /** For a standard type: about how much memory its `decode` takes for this data. */
  costOf?: (data: unknown) => number;
}

type TypeEntry = Partial<CustomType<object>>;

/** Says what is wrong with an entry of `types`, if anything is. */
function faultIn({
  class: type,
  encode,
  decode,
  create,
  is,
  version = 1,
  aliases = [],
  migrate,
  ...rest
}: TypeEntry): string | undefined {
  const isCustom = encode !== undefined || decode !== undefined || create !== undefined || is !== undefined;
  if (
    typeof type?.prototype !== "object" ||
    type.prototype === null ||
    (isCustom && (typeof encode !== "function" || typeof decode !== "function"))
  )
    return "must be a class, or an object with class and either both or neither of encode and decode";
  if (Object.keys(rest).length > 0)
    return `takes class, encode, decode, create, is, version, aliases and migrate, not ${Object.keys(rest)[0]}`;
  if ([create, is].some((each) => each !== undefined && typeof each !== "function"))
    return "must have a create and an is that are functions";
  if (type.prototype === Object.prototype) return "must not be Object";
  if (!Number.isSafeInteger(version) || version < 1) return "must have a version that is a positive integer";
  if (!Array.isArray(aliases) || aliases.some((alias) => typeof alias !== "string"))
    return "must have aliases that are an array of strings";
  if (migrate !== undefined && (typeof migrate !== "function" || version === 1))
    return "must have a migrate that is a function, and with it a version above 1";
  return undefined;
}

/** The classes of one codec, by name and by prototype. */
export class Registry {
  /** Each class is here under its name and its aliases. */
  readonly byName = new Map<string, Registered>();
  readonly byPrototype = new Map<object | null, Registered>();

  /** Checks and takes the option `types`. */
  constructor(types: object = {}) {
    if (Array.isArray(types))
      throw new TypeError("types must map names to classes, as in { Point }, since a minifier renames classes");
    for (const [name, type] of Object.entries(types)) {
      const registered = this.add(name, type);
      for (const each of new Set([name, ...((typeof type === "function" ? undefined : type.aliases) ?? [])])) {
        const other = this.byName.get(each);
        if (other !== undefined)
          throw new TypeError(`types "${other.name}" and "${name}" both claim the name "${each}"`);
        this.byName.set(each, registered);
      }
    }
  }

  /** Adds a class for writing. Reading finds only the names that the constructor was given. */
  add(name: string, type: Class<unknown> | TypeEntry): Registered {
    const entry = (typeof type === "function" ? { class: type } : (type ?? {})) as CustomType<object>;
    const fault = faultIn(entry);
    if (fault !== undefined) throw new TypeError(`type "${name}" ${fault}`);
    const { prototype } = entry.class;
    const earlier = this.byPrototype.get(prototype);
    if (earlier !== undefined) throw new TypeError(`types "${earlier.name}" and "${name}" are the same class`);
    const custom = entry.encode === undefined ? undefined : entry;
    const registered = {
      name,
      class: entry.class,
      prototype,
      version: entry.version ?? 1,
      migrate: entry.migrate?.bind(entry),
      custom,
    };
    this.byPrototype.set(prototype, registered);
    return registered;
  }
}

/** The Registry for the option `types`, which is one already if it comes from `createCodec`. */
export function registryOf(types: object): Registry {
  return types instanceof Registry ? types : new Registry(types);
}
