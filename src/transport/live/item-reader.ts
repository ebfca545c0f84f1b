import { DecodeError, shifted } from "../../core/errors.ts";
import { NO_READ_HOOKS, type ReadHooks, type RecordInput } from "../../core/hooks.ts";
import { withMessageLimit } from "../../core/options.ts";
import { decode } from "../../formats/bun/decode/payload.ts";
import { Tag } from "../../formats/bun/tags.ts";
import { readingAnnex } from "../../rich/annex-reader.ts";
import { type Registered, Registry } from "../../rich/registry.ts";
import { type RichDeserializeOptions, resolverOf } from "../../rich/resolver.ts";
import type { Stored } from "../../rich/restorers.ts";
import { type ReadSettings, readSettingsOf } from "../../walk/settings.ts";
import { FORM_DATA, HEADER_BYTES, type LiveFrame } from "./frames.ts";
import { refuseCodec } from "./options.ts";

function formDataType(): Registered {
  function decodeForm(entries: [string, string | Blob][]): FormData {
    const form = new FormData();
    for (const [name, value] of entries) form.append(name, value);
    return form;
  }
  return new Registry().add(FORM_DATA, { class: FormData, encode: String, decode: decodeForm as never });
}

/** Decodes the payloads of one stream. */
export class ItemReader {
  readonly settings: ReadSettings;
  readonly #hooks: ReadHooks;
  #arrivals: readonly object[] = [];

  constructor(options: RichDeserializeOptions, types?: object) {
    refuseCodec(options);
    this.settings = readSettingsOf(withMessageLimit(options));
    const resolver = resolverOf(types && new Registry(types), options, {});
    const find = (stored: Stored): Registered | undefined =>
      resolver.find(stored) ?? (stored.name === FORM_DATA ? formDataType() : undefined);
    this.#hooks = readingAnnex(
      { ...resolver, find },
      { ...NO_READ_HOOKS, readClaimed: (tag, input) => (tag === Tag.CarriedObject ? this.#arrival(input) : undefined) },
    );
  }

  /** `arrivals` stand for the parts that the frames before this one have named. */
  read({ payload, offset }: LiveFrame, arrivals: readonly object[]): unknown {
    this.#arrivals = arrivals;
    try {
      return decode(payload, this.settings, this.#hooks);
    } catch (error) {
      throw shifted(error, offset + HEADER_BYTES);
    }
  }

  #arrival(input: RecordInput): object {
    const { offset } = input;
    const index = input.u32();
    if (index < this.#arrivals.length) return this.#arrivals[index];
    throw new DecodeError("MALFORMED", `the payload holds part ${index} of ${this.#arrivals.length}`, offset);
  }
}
