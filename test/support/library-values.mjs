// Values of real libraries, each with the form that is stored for it. The forms are worked out from the manual.
import { createRequire } from "node:module";
import { Decimal as PrismaDecimal } from "@prisma/client-runtime-utils";
import Big from "big.js";
import BigNumber from "bignumber.js";
import * as bson from "bson";
import { bsonTypes, dayjsTypes, decimalTypes, immutableTypes, luxonTypes, momentTypes } from "clonewire/types";
import dayjs from "dayjs";
import Decimal from "decimal.js";
import * as Immutable from "immutable";
import * as luxon from "luxon";
import moment from "moment-timezone";

const require = createRequire(import.meta.url);
for (const plugin of ["utc", "timezone", "duration"]) dayjs.extend(require(`dayjs/plugin/${plugin}`));
require("dayjs/locale/de");
const { DateTime, Duration, Interval } = luxon;

export const types = {
  ...decimalTypes({ Decimal, PrismaDecimal, Big, BigNumber }),
  ...dayjsTypes(dayjs),
  ...luxonTypes(luxon),
  ...momentTypes(moment),
  ...bsonTypes(bson),
  ...immutableTypes(Immutable),
};

/** Half an hour before the clocks of New York went forward. */
const MS = Date.UTC(2024, 2, 10, 6, 30, 0, 7);
const LONG = "123456789012345678901234567890.5";
const ID = "0123456789abcdef01234567";
const UUID = "01234567-89ab-4def-8123-456789abcdef";
const locale = "en-GB";

export const VALUES = {
  "decimal with more digits than its precision": new Decimal(LONG),
  "decimal -0": new Decimal(-0),
  "decimal NaN": new Decimal(NaN),
  "decimal of Prisma": new PrismaDecimal("19.90"),
  "big -0": new Big("-0"),
  "big, small": new Big("1e-9"),
  "bignumber, infinite": new BigNumber(-Infinity),
  "dayjs, local": dayjs(MS).locale("de"),
  "dayjs, UTC": dayjs.utc(MS),
  "dayjs, offset": dayjs.utc(MS).utcOffset(-600),
  "dayjs, zone": dayjs(MS).tz("Asia/Kolkata"),
  "dayjs, invalid": dayjs(NaN),
  "dayjs duration": dayjs.duration({ weeks: 1, hours: 36 }),
  "luxon, local": DateTime.fromMillis(MS, { locale }),
  "luxon, zone": DateTime.fromMillis(MS, {
    zone: "Asia/Kolkata",
    locale: "th",
    outputCalendar: "buddhist",
    numberingSystem: "thai",
  }),
  "luxon, offset": DateTime.fromMillis(MS, { zone: "UTC-3:30", locale }),
  "luxon, invalid": DateTime.invalid("why", "because"),
  "luxon duration": Duration.fromObject({ months: 1.5, hours: -36 }, { locale, conversionAccuracy: "longterm" }),
  "luxon interval": Interval.after(DateTime.fromMillis(MS, { zone: "utc", locale }), 1000),
  "moment, local": moment(MS).locale("de"),
  "moment, UTC": moment.utc(MS),
  "moment, offset": moment(MS).utcOffset("+00:15"),
  "moment, zone": moment.tz(MS, "America/New_York"),
  "moment, invalid": moment.invalid(),
  "moment duration": moment.duration({ years: 1, days: 2, hours: 36 }),
  ObjectId: new bson.ObjectId(ID),
  Decimal128: bson.Decimal128.fromString("-0.10"),
  Int32: new bson.Int32(-1),
  Double: new bson.Double(-0),
  Long: bson.Long.MAX_UNSIGNED_VALUE,
  Timestamp: new bson.Timestamp({ t: 2 ** 32 - 1, i: 2 }),
  Binary: new bson.Binary(Uint8Array.of(1, 2), 128),
  UUID: new bson.UUID(UUID),
  BSONRegExp: new bson.BSONRegExp("a+", "xi"),
  BSONSymbol: new bson.BSONSymbol("a"),
  Code: new bson.Code("f()", { a: 1 }),
  DBRef: new bson.DBRef("users", new bson.ObjectId(ID), "shop"),
  MinKey: new bson.MinKey(),
  MaxKey: new bson.MaxKey(),
  List: Immutable.List([1, undefined, Immutable.Stack([2, 3])]),
  Map: Immutable.Map([[Immutable.Set([1]), Immutable.OrderedSet([2, 1])]]),
  OrderedMap: Immutable.OrderedMap([
    ["b", 1],
    ["a", 2],
  ]),
};

const textOf = (value) => {
  if (value._bsontype !== undefined) return bson.EJSON.stringify([value, value.unsigned ?? null], { relaxed: false });
  if (luxon.DateTime.isDateTime(value))
    return [value.toISO(), value.zone.type, value.zoneName, value.toFormat("DDD"), value.invalidExplanation];
  if (moment.isMoment(value))
    return [value.format("MMMM Z z"), value.format(), +value, value.isLocal(), value.clone().add(1, "day").format()];
  if (dayjs.isDayjs(value))
    return [value.format("MMMM"), value.format(), +value, value.isUTC(), value.isValid() && value.offsetName()];
  if (moment.isDuration(value))
    return [
      value.toISOString(),
      moment
        .tz(MS - 864e5 * 367, "America/New_York")
        .add(value)
        .format(),
    ];
  return [`${value}`, value.toJSON?.(), value.s, value.conversionAccuracy, value.locale?.length];
};

/** What the library shows of a value, and whether its class is the right one. */
export const shown = (value, name) => [
  Object.getPrototypeOf(value) === Object.getPrototypeOf(VALUES[name]),
  textOf(value),
];
