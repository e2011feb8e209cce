import type { Transition } from '#libs/deliveries/transitions';
import type { Candidate } from './candidates.js';

/** Decides at the last moment, on every attempt. Gives what becomes of a delivery that is not to be sent now. */
export function withhold(delivery: Candidate, now: number): Transition | undefined {
  const { destination, expiresAt } = delivery;
  if (delivery.cancelled) return { delivery, state: 'cancelled', reason: 'cancelled' };
  if (expiresAt !== null && expiresAt <= now) return { delivery, state: 'skipped', reason: 'expired' };
  if (!destination) return { delivery, state: 'skipped', reason: 'no_address' };
  if (delivery.suppressed) return { delivery, state: 'skipped', reason: 'suppressed' };
  if (delivery.deadline <= now) {
    const detail =
      delivery.attempts?.at(-1)?.detail ??
      `It could not be sent within ${delivery.origin.step.retry.maxAge}.`;
    return { delivery, state: 'dead', reason: 'max_age', detail };
  }
  if (destination.lane !== delivery.lane)
    return { delivery, state: 'queued', lane: destination.lane, address: destination.to };
  return undefined;
}
