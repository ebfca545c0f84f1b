// Objects of one sort have the same keys in the same order. So the code for Bun's and V8's formats keeps a card for each key,
// with all that it has worked out about it and with the key that came next last time, which is usually a right guess.
import { NO_SNIPPET, Snippets } from "../bytes/snippets.ts";
import { internedKey } from "../core/intrinsics.ts";
import { isIndex } from "./array-keys.ts";
import { INHERITED_NAMES } from "./inheritance.ts";

/** A longer key is not remembered. */
export const CARD_MAX_CHARS = 64;
/** An object with more keys is a dictionary, whose keys would only crowd out others. */
export const RECORD_MAX_KEYS = 128;
/** The most cards that one cache holds. */
export const MAX_CARDS = 8192;
/**
 * A full cache is emptied after this many misses. Refilling it then costs a few percent of the work done meanwhile,
 * so input with endless keys stays fast, and a program whose cards change gets a cache that fits again.
 */
export const MISSES_BEFORE_FLUSH = 32 * MAX_CARDS;

/** V8 turns an object into a hash table when more keys than this are assigned to it, unless it has a sample. */
export const UNSAMPLED_MAX_KEYS = 15;
const MAX_SAMPLES = 128;

/**
 * A key, as it occurs after one other key or first in an object under that key. So a common name such as `id` has a
 * card for each place. A writer or reader may have a subclass, with more that it works out.
 */
export class KeyCard {
  declare readonly text: string;
  /** Whether the key is an integer or a name that objects inherit, so that a plain read or assignment will not do. */
  declare readonly isSpecial: boolean;
  /** The key as a number if it is an integer, or else -1. */
  declare readonly index: number;
  /** The handle of the key's record in its cache's `records`, once that record has been seen. */
  record: number = NO_SNIPPET;
  /** The first card that had this text. It keeps what is true of the key in every place. */
  lead: this = this;
  /** In a lead: by their text, the cards of the keys that have come after this key or under it. */
  followers: Map<string, this> | undefined;
  /** The key that came next last time. */
  next: this | undefined;
  /** The first key of the last object that was under this key. */
  first: this | undefined;
  /** The prediction that was replaced last. Around an optional key, it and its replacement take turns. */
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
  readonly records = new Snippets();
  readonly #KeyCard: new (
    text: string,
  ) => Card;
  readonly #leads = new Map<string, Card>();
  /** By the card of its last key, an object with the keys of a wide record, and no values. */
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
    this.records.clear();
    this.#samples.clear();
    this.#count = this.#misses = 0;
    return true;
  }
}
