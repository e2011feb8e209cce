// What the supervisor and its workers say to each other. The sign-in limiter sends messages of its own, without `kind`.
import type { Registry } from 'prom-client';

export type Metrics = Awaited<ReturnType<Registry['getMetricsAsJSON']>>;

export type FromWorker =
  | { kind: 'ready'; url: string }
  | { kind: 'failed'; reason: string }
  /** Asks for the text of `/metrics`. It carries the gauges that are the same for every worker. */
  | { kind: 'scrape'; id: number; shared: Metrics }
  | { kind: 'measured'; id: number; own: Metrics };

export type FromSupervisor =
  { kind: 'drain' } | { kind: 'measure'; id: number } | { kind: 'scraped'; id: number; text: string };

/** prom-client declares a metric's type as a number, but it is a word such as `gauge`. */
export const isGauge = ({ type }: Pick<Metrics[number], 'type'>) => String(type) === 'gauge';
