import type { Dice } from './dice.js';

const words = (text: string) => text.trim().split(/\s+/);

export const TEXTS = [
  ...['', ' ', '\0', 'a\0b', '\ud800', 'a\udfffb', '\r\nX-Added: 1', '\u202e\ufeff\uffff', 'İß'],
  ...words(
    String.raw`__proto__ constructor toString length null NaN true 0 -1 1e21 . .. * % %00 _ \ ' " , a,b { ( [ $1 $& <b>`,
  ),
  // Up to the usual limits, in letters that take four bytes or grow when their case changes.
  ...['😀'.repeat(127), `a${'😀'.repeat(127)}`, 'ﬃ'.repeat(255), 'a'.repeat(256), '9'.repeat(400)],
  ...[`${'a'.repeat(5000)}!`, ' '.repeat(3000), '('.repeat(3000)],
];

export const NUMBERS = [
  0,
  1,
  -1,
  0.5,
  1e-7,
  2 ** 15,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 53 - 1,
  1 - 2 ** 53,
  1e21,
  1e308,
];

export const INSTANTS = words(`
  0000-01-01T00:00:00Z 1899-12-31T23:59:59-12:00 1900-01-01T00:00:00Z 1969-12-31T23:59:59.999Z 1970-01-01T00:00:00Z
  2016-12-31T23:59:60Z 2031-02-29T00:00:00Z 2038-01-19T03:14:08.123456789Z 9999-12-31T23:59:59.999Z
  9999-12-31T00:00:00Z 9999-12-31T23:59:59-23:59 +275760-09-13T00:00:00Z`);

export const DURATIONS = words('0s 1ms 1s 61s 25d 366d 3660d 999999999999ms 999999999999d -1s 1.5h');

const DATES = words('0000-01-01 1900-01-01 2032-02-29 2031-02-30 2031-13-01 9999-12-31');

const TEMPLATES = [
  '{{',
  '{% if %}',
  '{% include "missing" %}',
  '{% for i in (1..999999999) %}{{ i }}{% endfor %}',
  '{{ data.constructor.constructor }}',
  '{{ data | json }}{{ user | json }}',
  '{{ "\\u0000" }}{{ "%00" | url_decode }}',
  '{{ "😀" | slice: 0 }}',
  '{{ "%" | url_decode }}',
  '{{ 99999999999999999 | date: "%Y" }}{{ 1 | divided_by: 0 }}',
  '{% if true %}'.repeat(2000),
];

/** Values that only a field of some name would look into. */
const BY_NAME: [RegExp, string[]][] = [
  [/^(title|subject|body|text|html|when|url|groupKey|key|content)$/, TEMPLATES],
  [/^(at|start|until|date|except|from|to|dueAt)$/, [...DATES, ...INSTANTS, '9999-12-31T23:59:59']],
  [/^(time|timeBeforeDayOff|from|to)$/, words('00:00 23:59:59 24:00 2:30')],
  [/^timezone$/, words('UTC Pacific/Kiritimati Pacific/Apia Etc/GMT+12 Australia/Lord_Howe +08:00 Factory')],
  [/^locales?$/, words('en zh-Hant-TW en_US und x-a i-klingon en-u-nu-thai-ca-x en--US')],
  [/^(email|address)$/, words('a@b a@例子.example "a@b"@example.com a@xn--.example +0 +999999999999999')],
  [/^(encoding|delimiter|region)$/, words('utf-16 utf-7 gbk base64 hex tab ; " ZZ 001')],
  [
    /^cron$/,
    ['* * * * *', '0 0 30 2 *', '*/0 * * * *', '0 0 29 2 1#5', '0 0 L * *', '9-1 * * * *', '@yearly'],
  ],
  [
    /^rrule$/,
    words(`
      FREQ=SECONDLY FREQ=MINUTELY;BYSETPOS=366;BYHOUR=1 FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30 FREQ=DAILY;INTERVAL=0
      FREQ=YEARLY;INTERVAL=99999 FREQ=DAILY;COUNT=99999999999 FREQ=DAILY;UNTIL=99991231T235959Z FREQ=YEARLY;BYWEEKNO=-53`),
  ],
  [
    /id$|Ids?$|^(ids|q|upTo|before|after|since)$/,
    words('evt dlv key att ntc itm msg').flatMap((kind) => [`${kind}_2`, `${kind}_${'9'.repeat(15)}`]),
  ],
];

export const textsFor = (name: string) =>
  BY_NAME.flatMap(([names, texts]) => (names.test(name) ? texts : []));

/** JSON that `JSON.stringify` cannot write. A value holds a stand-in, which `jsonOf` replaces. */
const RAW_JSON = [
  '1e999',
  '-0',
  '9'.repeat(400),
  '{"__proto__":{"a":1},"constructor":null,"toString":1,"toJSON":1}',
  ...[30, 33, 20_000].flatMap((depth) => [
    '['.repeat(depth) + ']'.repeat(depth),
    `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`,
  ]),
];

export const jsonOf = (value: unknown) =>
  (JSON.stringify(value) ?? '').replace(
    /"raw-json-(\d+)"/g,
    (_, index: string) => RAW_JSON[Number(index)] ?? '',
  );

/** Of any type, whatever was asked for. */
export const awkwardValue = (dice: Dice): unknown =>
  dice.pick<() => unknown>([
    () => dice.pick(TEXTS),
    () => dice.pick(NUMBERS),
    () => dice.pick([...INSTANTS, ...DURATIONS]),
    () => dice.pick([null, true, [], {}, [null], [[]]]),
    () => `raw-json-${dice.below(RAW_JSON.length)}`,
    () => ({ [dice.pick(TEXTS)]: dice.pick(TEXTS) }),
    () => dice.anyJson(),
  ])();
