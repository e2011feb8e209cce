import type { z } from 'zod';
import { resultsOf } from './problem.js';
import type { Route } from './route.js';

export interface AnswerForm {
  /** The media type; none when there is no body. */
  type?: string;
  schema?: z.ZodType | undefined;
}

/** The ways in which a route succeeds, by status. */
export function answerForms(route: Route): Record<number, AnswerForm> {
  const { batch, response, otherResponses = {}, writes: type = 'application/json', status = 200 } = route;
  if (!response && !route.writes) return { 204: {} };
  return {
    [status]: { type, schema: batch && response ? resultsOf(response) : response },
    ...Object.fromEntries(Object.entries(otherResponses).map(([other, schema]) => [other, { type, schema }])),
  };
}
