import { hash } from 'node:crypto';
import { Counter } from 'prom-client';
import { EventWriter, type NewEvent, type WrittenEvent } from '#libs/pipeline/events/event-writer';
import { localTimeOf, routingTimeOf } from '#libs/pipeline/events/local-times';
import { eventIds, type EventInput, type EventReceipt } from '#libs/pipeline/events/routes';
import { idempotencyConflict, type Problem } from '#libs/platform/contracts/problem';
import { isDataError, isOutage, isStatementTimeout } from '#libs/platform/db/faults';
import { handingOver } from '#libs/platform/queue/hand-over';
import { Batcher } from '#libs/platform/runtime/batcher';
import { canonicalJson, distinct } from '#libs/platform/runtime/collections';
import type { Vault } from '#libs/platform/runtime/vault';
import { requireAbility } from '#libs/platform/service/abilities';
import type { Context } from '#libs/platform/service/service';
import { currentTracer } from '#libs/platform/tracing/tracer';
import { routingAtOnce } from './router.js';

/** An event as published. A CloudEvent's `data` may be any JSON value, and it may belong to a trace of its own. */
export type Publication = Omit<EventInput, 'data'> & {
  data?: unknown;
  traceId?: string;
  traceparent?: string;
};

const ACCEPTED_METRIC = 'belfry_events_accepted_total';
const FINGERPRINT_LENGTH = 16;
const BYTES_PER_WEIGHT = 4096;
/** A request with more events than this, or with more weight, is bulk. */
const MOST_SMALL_EVENTS = 20;
const MOST_SMALL_WEIGHT = 200;

function fingerprintsOf(
  vault: Vault,
  { source: _source, idempotencyKey: _key, traceId: _trace, traceparent: _parent, ...content }: Publication,
): string[] {
  // A field sent as null is a field left out.
  const text = canonicalJson(
    Object.fromEntries(Object.entries(content).filter(([, value]) => value !== null)),
  );
  // An event with secrets gets a keyed hash, because a plain hash of a six-digit code could be reversed by trying all
  // codes.
  const wholes = content.secrets
    ? vault.signatures('fingerprint', text)
    : [hash('sha256', text, 'base64url')];
  return wholes.map((whole) => whole.slice(0, FINGERPRINT_LENGTH));
}

function newEventOf({ vault, settings }: Context, publication: Publication, traceId: string): NewEvent {
  const {
    type,
    source,
    tenant,
    idempotencyKey,
    recipients,
    audience,
    actor,
    subject,
    data,
    secrets,
    attachments,
    sendAt,
    expiresAt,
    cancelKey,
  } = publication;
  const fingerprints = idempotencyKey ? fingerprintsOf(vault, publication) : undefined;
  return {
    type,
    traceId: publication.traceId ?? traceId,
    source,
    tenant,
    idempotencyKey,
    fingerprint: fingerprints?.[0],
    formerFingerprint: fingerprints?.[1],
    recipients,
    audience,
    payload: {
      actor: actor ?? undefined,
      subject: subject ?? undefined,
      data: data ?? undefined,
      attachments: attachments?.length ? distinct(attachments) : undefined,
      localTime: localTimeOf(sendAt, settings.config.defaultTimezone),
    },
    secrets,
    sendAt: sendAt && routingTimeOf(sendAt),
    expiresAt,
    cancelKey,
  };
}

function receiptOf(
  { id, status, handled }: WrittenEvent,
  event: NewEvent | undefined,
  now: number,
): EventReceipt | Problem {
  if (status === 'conflict') return idempotencyConflict(eventIds.format(id));
  const warnings = handled
    ? []
    : [`No workflow handles the type "${event?.type}". The event is kept, and sends nothing.`];
  if (event?.expiresAt && event.expiresAt.getTime() <= now)
    warnings.push('expiresAt has passed, so nothing will be sent.');
  return { id: eventIds.format(id), duplicate: status === 'duplicate', warnings };
}

function eventWriting(context: Context): (events: NewEvent[]) => Promise<WrittenEvent[]> {
  const { db, vault } = context;
  const writer = new EventWriter(vault);
  const routeAtOnce = routingAtOnce(context, handingOver(context));
  return async (events) => {
    try {
      return await writer.write(db, events, routeAtOnce);
    } catch (error) {
      if (isOutage(error) && !isStatementTimeout(error)) throw error;
      // An event that cannot be routed is still accepted. The routing queue later separates it from the rest and logs
      // the cause.
      return writer.write(db, events);
    }
  };
}

interface Submission {
  events: NewEvent[];
  weight: number;
}

function sharingCommits(write: (events: NewEvent[]) => Promise<WrittenEvent[]>) {
  return new Batcher<Submission, WrittenEvent[]>({
    maxWeight: 1000,
    maxPendingWeight: 50_000,
    concurrency: 3,
    weigh: ({ weight }) => weight,
    isolates: isDataError,
    async flush(requests) {
      const written = await write(requests.flatMap(({ events }) => events));
      return requests.map(({ events }) => written.splice(0, events.length));
    },
  });
}

/**
 * Accepts events. Requests that arrive together share one commit, and each is answered only after it. Bulk requests
 * have commits of their own, so that a lone event does not wait while thousands of others are routed.
 */
export class Intake {
  private readonly small;
  private readonly bulk;
  private readonly counter: Counter;

  /** @param via `http`, or the type of the source that it reads for. */
  constructor(
    private readonly context: Context,
    private readonly via = 'http',
  ) {
    const write = eventWriting(context);
    this.small = sharingCommits(write);
    this.bulk = sharingCommits(write);
    // Each source has an intake of its own, and all of them share the counter.
    this.counter =
      (context.metrics.getSingleMetric(ACCEPTED_METRIC) as Counter | undefined) ??
      new Counter({
        name: ACCEPTED_METRIC,
        help: 'Events that were published and stored.',
        registers: [context.metrics],
      });
  }

  /**
   * @param bytes The request's size, where it is known: it bounds how much may wait in memory.
   * @param traceparent The request's header, for the events that name no span of their own.
   */
  async accept(
    publications: Publication[],
    traceId: string,
    bytes: number,
    traceparent?: string,
  ): Promise<(EventReceipt | Problem)[]> {
    const { db, clock, log } = this.context;
    if (publications.some(({ tenant }) => tenant)) await requireAbility(db, 'tenants');
    const events = publications.map((publication) => newEventOf(this.context, publication, traceId));
    if (currentTracer())
      events.forEach((event, index) => {
        const own = publications[index]?.traceparent;
        event.arrival = { via: this.via, at: clock.now(), traceparent: own ?? traceparent };
      });
    if (events.some(({ payload }) => payload.localTime)) await requireAbility(db, 'local-times');
    const weight = Math.max(events.length, bytes / BYTES_PER_WEIGHT);
    const isBulk = events.length > MOST_SMALL_EVENTS || weight > MOST_SMALL_WEIGHT;
    const written = await (isBulk ? this.bulk : this.small).add({ events, weight });
    this.counter.inc(written.filter(({ status }) => status === 'written').length);
    log.debug({ traceId, count: events.length }, 'Accepted events');
    const now = clock.now();
    return written.map((result, index) => receiptOf(result, events[index], now));
  }
}
