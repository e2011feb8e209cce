import type { EventPayload, Recipient } from '#libs/contracts/events';
import { isPlainObject, valueAt } from '#libs/runtime/collections';
import { ERASED, type Identity } from './identity.js';

export interface EventRecord {
  recipients: Recipient[] | null;
  payload: EventPayload;
  subjectId: string | null;
  idempotencyKey: string | null;
  cancelKey: string | null;
}

export interface Reach {
  isBroadcast: boolean;
  deliveredToThem: boolean;
  deliveredToOthers: boolean;
  /** Where in the payload the event's workflows look for recipients, such as `data.buyerId`. */
  recipientPaths: string[];
}

/** The object that holds a path's last key, and that key. */
function placeOf(payload: EventPayload, path: string): [Record<string, unknown>, string] | undefined {
  const keys = path.split('.');
  const last = keys.pop() ?? '';
  const holder = valueAt(payload, keys);
  return isPlainObject(holder) && Object.hasOwn(holder, last) ? [holder, last] : undefined;
}

/** The event without the person. One that was for them alone is about them, so all that it says goes. */
export function withoutPerson(
  event: EventRecord,
  reach: Reach,
  person: Identity,
): EventRecord & { theirsAlone: boolean } {
  const payload = structuredClone(event.payload);
  const isThem = (recipient: unknown) => person.isRecipient(recipient);
  const places = reach.recipientPaths
    .map((path) => placeOf(payload, path))
    .filter((place) => place !== undefined);
  const addressees = event.recipients?.length
    ? event.recipients
    : places.flatMap(([holder, key]) => holder[key] ?? []);
  const addressed = !reach.isBroadcast && (reach.deliveredToThem || addressees.some(isThem));
  const theirsAlone = addressed && !reach.deliveredToOthers && addressees.every(isThem);
  const acted = person.isId(payload.actor?.id);
  const isSubject = payload.subject?.type?.toLowerCase() === 'user' && person.isId(payload.subject.id);
  const concerned = addressed || acted || isSubject;

  person.addNames(addressees.filter(isThem).map((recipient) => isPlainObject(recipient) && recipient.name));
  if (acted) person.addNames([payload.actor?.name]);
  for (const [holder, key] of places) {
    const named = holder[key];
    holder[key] = Array.isArray(named) ? named.filter((one) => !isThem(one)) : isThem(named) ? null : named;
  }
  if (acted) payload.actor = { name: ERASED };
  if (isSubject) payload.subject = { type: 'user', title: ERASED };

  const left = theirsAlone ? {} : (person.redact(payload, concerned) as EventPayload);
  const keyLeft = (key: string | null) => (key !== null && person.isPartOf(key, concerned) ? null : key);
  return {
    theirsAlone,
    recipients: event.recipients?.filter((recipient) => !isThem(recipient)) ?? null,
    payload: left,
    subjectId: left.subject?.id ?? null,
    idempotencyKey: keyLeft(event.idempotencyKey),
    cancelKey: keyLeft(event.cancelKey),
  };
}
