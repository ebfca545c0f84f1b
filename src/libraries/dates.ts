// Day.js, Luxon and Moment. A time that is local stays local, as a Date does, and any other keeps its offset or zone.
import { checkImport, entryFor, type Foreign, type LibraryTypes, present } from "./entries.ts";

/** A time of Day.js or Moment. */
interface Time {
  /** Since 1970, or `NaN` if it is invalid. */
  ms: number;
  locale: string;
  /** Minutes ahead of UTC, unless it is local. */
  offset?: number;
  zone?: string;
}

const MINUTE_MS = 60_000;

/** Day.js and Moment silently ignore a locale that is not loaded, so the result is checked. */
function inLocale(value: Foreign, locale: string): Foreign {
  const result = value.locale(locale);
  if (result.locale() !== locale) throw new RangeError(`the locale ${JSON.stringify(locale)} is not loaded`);
  return result;
}

/** Day.js and Moment read an offset of up to `limit` as hours, so such an offset must be converted from minutes. */
const offsetArgument = (minutes: number, limit: number): number =>
  Math.abs(minutes) <= limit ? minutes / 60 : minutes;

function dayjsAt(dayjs: Foreign, { ms, offset }: Time): Foreign {
  if (offset === undefined) return dayjs(ms);
  if (dayjs.utc === undefined) throw new TypeError("extend dayjs with its utc plugin");
  if (offset === 0) return dayjs.utc(ms);
  // Day.js's `utcOffset(n)` shows a wrong hour near a change of the local clocks. So this builds the wall-clock time
  // first, and then attaches the offset without shifting it.
  const shownAround = (date: Date): Date => new Date(ms + (offset + date.getTimezoneOffset()) * MINUTE_MS);
  const shown = dayjs(shownAround(shownAround(new Date(ms)))).utcOffset(offsetArgument(offset, 16), true);
  return Object.is(shown.valueOf(), ms) ? shown : dayjs(ms).utcOffset(offsetArgument(offset, 16));
}

/** Types for Day.js, and for its durations if it has been extended with them by now. */
export function dayjsTypes(library: (date: number) => object): LibraryTypes {
  const dayjs: Foreign = library;
  checkImport(typeof dayjs === "function" && "isDayjs" in dayjs, "dayjsTypes", 'import dayjs from "dayjs"');
  // Internal fields are used, since Day.js has no methods for a zone's name, a duration's locale, or whether an offset
  // is fixed or local.
  const types: LibraryTypes = {
    dayjs: entryFor(dayjs(0), {
      is: (value) => "$y" in value && "$L" in value,
      encode: (value): Time =>
        present({
          ms: value.valueOf(),
          locale: value.locale(),
          offset: value.$u || value.$offset !== undefined ? value.utcOffset() : undefined,
          zone: value.$x?.$timezone,
        }),
      decode(time): object {
        const value = inLocale(dayjsAt(dayjs, time), time.locale);
        if (time.zone !== undefined) value.$x.$timezone = time.zone;
        return value;
      },
    }),
  };
  if (dayjs.duration === undefined) return types;
  types["dayjs.Duration"] = entryFor(dayjs.duration(0), {
    is: (value) => "$ms" in value && "$l" in value && "humanize" in value,
    encode: (value) => ({
      units: Number.isNaN(value.asMilliseconds()) ? Number.NaN : { ...value.$d },
      locale: value.$l,
    }),
    decode: ({ units, locale }) => Object.assign(dayjs.duration(units), { $l: locale }),
  });
  return types;
}

function momentAt(moment: Foreign, { ms, offset, zone }: Time): Foreign {
  if (Number.isNaN(ms)) return moment.invalid();
  if (zone === undefined)
    return offset === undefined ? moment(ms).local() : moment.utc(ms).utcOffset(offsetArgument(offset, 15));
  if (!moment.tz?.zone(zone))
    throw new RangeError(`the zone ${JSON.stringify(zone)} is not loaded: import moment-timezone`);
  return moment.tz(ms, zone);
}

/** Types for Moment and its durations, with the zones of moment-timezone. */
export function momentTypes(library: (date: number) => object): LibraryTypes {
  const moment: Foreign = library;
  checkImport(typeof moment === "function" && "isMoment" in moment, "momentTypes", 'import moment from "moment"');
  return {
    moment: entryFor(moment(0), {
      is: (value) => moment.isMoment(value),
      encode: (value): Time =>
        present({
          ms: value.valueOf(),
          locale: value.locale(),
          offset: value.isValid() && !value.isLocal() ? value.utcOffset() + 0 : undefined,
          zone: value.tz?.(),
        }),
      decode: (time) => inLocale(momentAt(moment, time), time.locale),
    }),
    "moment.Duration": entryFor(moment.duration(0), {
      is: (value) => "_months" in value && "humanize" in value,
      // Internal fields are read, since the getters turn 24 hours into a day, and the two differ when clocks change.
      encode: (value) => ({
        units: value.isValid() ? { months: value._months, days: value._days, milliseconds: value._milliseconds } : null,
        locale: value.locale(),
      }),
      decode: ({ units, locale }) =>
        inLocale(units === null ? moment.duration.invalid() : moment.duration(units), locale),
    }),
  };
}

/** The name of an IANA zone, the minutes of a fixed one, or `undefined` for the system's. */
function luxonZoneOf({ zone, offset }: Foreign): string | number | undefined {
  if (zone.type === "system" || zone.type === "local") return undefined;
  if (zone.type === "iana" || zone.type === "fixed") return zone.type === "iana" ? zone.name : offset;
  throw new TypeError(`the zone ${zone.name} is a class of your own: give DateTime an encode and decode of your own`);
}

/** Types for Luxon's DateTime, Duration and Interval. */
export function luxonTypes(library: object): LibraryTypes {
  const { DateTime, Duration, Interval, IANAZone, FixedOffsetZone } = library as Foreign;
  const hasAll = [DateTime, Duration, Interval, IANAZone, FixedOffsetZone].every((each) => each !== undefined);
  checkImport(hasAll, "luxonTypes", 'import * as luxon from "luxon"');
  function entryOf(
    Class: Foreign,
    sample: object,
    mark: string,
    encode: (value: Foreign) => object,
    decode: (data: Foreign) => Foreign,
  ): LibraryTypes[string] {
    return entryFor<Foreign>(sample, {
      is: (value) => value[mark] === true,
      encode: (value) =>
        present(
          value.isValid ? encode(value) : { invalid: value.invalidReason, explanation: value.invalidExplanation },
        ),
      decode(data): object {
        if (data.invalid !== undefined) return Class.invalid(data.invalid, data.explanation);
        const value = decode(data);
        if (!value.isValid) throw new RangeError(value.invalidExplanation ?? value.invalidReason);
        return value;
      },
    });
  }
  const zoneFrom = (zone: unknown): unknown =>
    typeof zone === "number" ? FixedOffsetZone.instance(zone) : zone === undefined ? "system" : IANAZone.create(zone);
  const epoch = DateTime.fromMillis(0, { zone: "utc" });
  const usualMatrices = ["casual", "longterm"].map((conversionAccuracy) =>
    JSON.stringify(Duration.fromMillis(0, { conversionAccuracy }).matrix),
  );
  return {
    "luxon.DateTime": entryOf(
      DateTime,
      epoch,
      "isLuxonDateTime",
      (value) => {
        const { locale, numberingSystem, outputCalendar, loc } = value;
        return {
          ms: value.toMillis(),
          zone: luxonZoneOf(value),
          locale,
          numberingSystem,
          outputCalendar,
          weekSettings: loc.weekSettings,
        };
      },
      ({ ms, zone, ...options }) => DateTime.fromMillis(ms, { ...options, zone: zoneFrom(zone) }),
    ),
    "luxon.Duration": entryOf(
      Duration,
      Duration.fromMillis(0),
      "isLuxonDuration",
      (value) => {
        const { locale, numberingSystem, conversionAccuracy } = value;
        const matrix = usualMatrices.includes(JSON.stringify(value.matrix)) ? undefined : value.matrix;
        return { units: value.toObject(), locale, numberingSystem, conversionAccuracy, matrix };
      },
      ({ units, ...options }) => Duration.fromObject(units, options),
    ),
    "luxon.Interval": entryOf(
      Interval,
      Interval.fromDateTimes(epoch, epoch),
      "isLuxonInterval",
      ({ start, end }) => ({ start, end }),
      ({ start, end }) => Interval.fromDateTimes(start, end),
    ),
  };
}
