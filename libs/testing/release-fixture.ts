import { join } from 'node:path';
import { PROJECT_ROOT } from './stack.js';

export const FIXTURE_FOLDER = join(PROJECT_ROOT, 'tests/fixtures');
/** Stands for the address of the webhook receiver in the fixture of 0.1.0, which holds it in clear. */
export const RECEIVER_PLACEHOLDER = 'http://receiver.invalid';
export const HOUR_MS = 3_600_000;

const YEAR_MS = 366 * 24 * HOUR_MS;
/** All that a fixture waits for is due within an hour, and nothing in it is too old within a day. */
const DOWNTIME_HOURS = 2;
const DATE_AND_HOUR = /\b(\d{4}-\d\d-\d\d)([T ])(\d\d)(?=:\d\d)/g;
const EPOCH_MS_OR_MICROS = /(?<![\w.])(\d{13})(\d{3})?\b/g;

export const headingOf = (version: string, givenOut: Record<string, string>) =>
  `-- Belfry ${version}, killed with work pending. Written by \`npm run fixture\`; do not edit.
-- Made at ${new Date().toISOString()}
-- Given out: ${JSON.stringify(givenOut)}
`;

/** The keys, tokens and links that a fixture's Belfry gave out. The fixture of 0.1.0 has none. */
export function givenOutBy(dump: string): Record<string, string> | undefined {
  const json = /^-- Given out: (.+)$/m.exec(dump)?.[1];
  return json === undefined ? undefined : (JSON.parse(json) as Record<string, string>);
}

/**
 * A fixture's SQL as if it had been made two to three hours ago. Its text is changed, and not its columns, because
 * instants also lie in JSON and in numbers. They move by whole hours, so that an hourly schedule still fits them.
 */
export function rejuvenated(dump: string, now: number): string {
  const madeAt = Date.parse(/^-- Made at (\S+)$/m.exec(dump)?.[1] ?? '');
  const shiftMs = (Math.floor((now - madeAt) / HOUR_MS) - DOWNTIME_HOURS) * HOUR_MS;
  const shifted = (time: number) => (Math.abs(time - madeAt) < YEAR_MS ? time + shiftMs : time);
  return dump
    .replace(DATE_AND_HOUR, (_, date: string, separator: string, hour: string) =>
      new Date(shifted(Date.parse(`${date}T${hour}:00:00Z`)))
        .toISOString()
        .slice(0, 13)
        .replace('T', separator),
    )
    .replace(EPOCH_MS_OR_MICROS, (whole, ms: string, micros: string = '') =>
      ms.startsWith('0') ? whole : `${shifted(Number(ms))}${micros}`,
    );
}
