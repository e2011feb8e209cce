import type { JsonObject } from '#libs/contracts/primitives';

export const ACTORS_SHOWN = 3;

/** Who and how much is behind an item. An inbox step's templates see these three. */
export interface Crowd {
  actors: JsonObject[];
  actorCount: number;
  eventCount: number;
}
