import type { EventFacts } from './channel.js';

/** Of the JSON of a digest's events, beyond the latest. */
export const MAX_RENDERED_BYTES = 1_000_000;

/** What a digest holds beside the event that carries it. */
export interface EarlierEvents {
  /** The latest of them, oldest first. */
  events: EventFacts[];
  count: number;
}

const entryOf = ({ id, type, source, createdAt, actor, subject, data, variables }: EventFacts) => ({
  ...variables,
  id,
  type,
  source,
  createdAt,
  actor,
  subject,
  data,
});

/** The carrier's event, with `events` and `eventCount` for its templates. */
export const withDigest = (event: EventFacts, earlier: EarlierEvents): EventFacts => ({
  ...event,
  variables: {
    ...event.variables,
    events: [...earlier.events, event].map(entryOf),
    eventCount: earlier.count + 1,
  },
});

export const digestOfOne = (event: EventFacts) => withDigest(event, { events: [], count: 0 });
