// Objects of one sort have the same keys in the same order. So the code for Bun's and V8's formats keeps a card for
// each key. A card caches the key's encoded bytes, called its record, and the key that followed it last time. That key
// usually follows again, and can then be written or recognised without converting a string.
import { NO_SNIPPET, Snippets } from "../bytes/snippets.ts";
import { internedKey } from "../core/intrinsics.ts";
import { isIndex } from "./array-keys.ts";
import { INHERITED_NAMES } from "./inheritance.ts";

/** A longer key is not remembered. */
export const CARD_MAX_CHARS = 64;
/** An object with more keys is a dictionary, whose keys would only crowd out others. */
export const CARDED_MAX_KEYS = 128;
/** The most cards that one cache holds. */
export const MAX_CARDS = 8192;
/**
 * A full cache is emptied after this many misses. Refilling it then costs a few percent of the work done meanwhile,
 * so input with endless keys stays fast, and a program whose cards change gets a cache that fits again.
 */
export const MISSES_BEFORE_FLUSH = 32 * MAX_CARDS;

/** V8 turns an object into a hash table when more keys than this are assigned to it. `keepSample` prevents that. */
export const UNSAMPLED_MAX_KEYS = 15;
const MAX_SAMPLES = 128;

/**
 * A key in one context: after a certain key, or first in an object that is the value of a certain key. So a common name
 * such as `id` has several cards, each with its own predictions. A writer or reader may add fields in a subclass.
 */
export class KeyCard {
  declare readonly text: string;
  /** Whether the key is an integer or a name that objects inherit, so that a plain read or assignment will not do. */
  declare readonly isSpecial: boolean;
  /** The key as a number if it is an integer, or else -1. */
  declare readonly index: number;
  /** The handle of the key's record in its cache's `snippets`, once that record has been seen. */
  snippet: number = NO_SNIPPET;
  /** The first card made for this text, called its lead. It holds what is true of the key in every context. */
  lead: this = this;
  /** Set only on a lead: the cards of the keys that have followed this key or opened its value, by their text. */
  followers: Map<string, this> | undefined;
  /** The key that came next last time. */
  next: this | undefined;
  /** The first key of the last object that was under this key. */
  first: this | undefined;
  /** The prediction that was replaced last. It is tried first on a miss, as an optional key makes two alternate. */
  previous: this | undefined;

  constructor(text: string) {
    this.text = text;
    this.index = isIndex(text) ? +text : -1;
    this.isSpecial = this.index >= 0 || INHERITED_NAMES.includes(text);
  }
}

/** A bounded cache of cards. It lasts from one payload to the next, and holds no value, only keys. */
export class KeyCards<Card extends KeyCard> {
  /** Stands for the key above the root value. */
  root: Card;
  readonly snippets = new Snippets();
  readonly #KeyCard: new (
    text: string,
  ) => Card;
  readonly #leads = new Map<string, Card>();
  /** The objects that `keepSample` keeps alive, by the card of their last key. Their values are all `null`. */
  readonly #samples = new Map<Card, object>();
  #count = 0;
  #misses = 0;

  constructor(CardClass: new (text: string) => Card) {
    this.#KeyCard = CardClass;
    this.root = new CardClass("");
  }

  /**
   * The card of the key `text` after `context`, or under it if the key `isFirst` in its object. That becomes the
   * prediction for next time. Returns `undefined` if the key is too long or the cache is full.
   */
  after(context: Card, text: string, isFirst: boolean): Card | undefined {
    const { previous } = context;
    const card =
      previous?.text === text ? previous : (context.lead.followers?.get(text) ?? this.#add(context.lead, text));
    context.previous = isFirst ? context.first : context.next;
    if (isFirst) context.first = card;
    else context.next = card;
    return card;
  }

  #add(context: Card, text: string): Card | undefined {
    if (text.length > CARD_MAX_CHARS) return undefined;
    if (this.#count === MAX_CARDS) return void this.#misses++;
    this.#count++;
    const card = new this.#KeyCard(internedKey(text));
    card.lead = this.#leads.get(text) ?? card;
    this.#leads.set(card.text, card.lead);
    context.followers ??= new Map();
    context.followers.set(card.text, card);
    return card;
  }

  /**
   * Call it with a wide record that was just read. For as long as a sample with the same keys is alive, V8 gives later
   * records a fixed layout, which is quicker to fill and to use than a hash table.
   */
  keepSample(last: Card, record: object): void {
    if (this.#samples.size < MAX_SAMPLES && !this.#samples.has(last))
      this.#samples.set(last, Object.fromEntries(Object.keys(record).map((key) => [key, null])));
  }

  /** Empties the cache if it no longer fits the data. Call it between payloads. Returns whether it did. */
  tidy(): boolean {
    if (this.#misses < MISSES_BEFORE_FLUSH) return false;
    this.root = new this.#KeyCard("");
    this.#leads.clear();
    this.snippets.clear();
    this.#samples.clear();
    this.#count = this.#misses = 0;
    return true;
  }
}
