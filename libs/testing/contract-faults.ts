import type { z } from 'zod';
import { answerForms } from '#libs/platform/contracts/answers';
import { problemBody } from '#libs/platform/contracts/problem';
import { PROBLEM_CODES } from '#libs/product/problem-codes';
import { ROUTES } from '#libs/product/routes';
import { WEBHOOKS } from '#libs/product/webhooks';

export interface RawAnswer {
  status: number;
  type: string | string[] | undefined;
  text: string;
}

const OPERATIONS = Object.entries(ROUTES)
  .map(([id, route]) => ({
    id,
    route,
    forms: answerForms(route),
    pattern: new RegExp(`^${route.path.replace(/\{\w+\}/g, '[^/?]+')}/?(\\?|$)`),
  }))
  // A fixed segment wins over a parameter.
  .sort((a, b) => a.route.path.split('{').length - b.route.path.split('{').length);

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** Parsing drops undeclared fields and fills in defaults, so whatever it changed was not as declared. */
function changesOf(given: unknown, parsed: unknown, path: string): string[] {
  if (given === parsed) return [];
  if (parsed === undefined) return [`${path} is not declared`];
  if (given === undefined) return [`${path} is missing`];
  if (!isObject(given) || !isObject(parsed)) return [`${path} is not in its declared form`];
  // Zod leaves this key out of a record, though a user's own data may have it.
  const keys = Object.keys({ ...given, ...parsed }).filter((key) => key !== '__proto__');
  return keys.flatMap((key) => changesOf(given[key], parsed[key], `${path}.${key}`));
}

function bodyFaults(schema: z.ZodType, body: unknown): string[] {
  const { data, error } = schema.safeParse(body);
  return error
    ? error.issues.map(({ path, message }) => `${['body', ...path].join('.')}: ${message}`)
    : changesOf(body, data, 'body');
}

const mediaTypeOf = ({ type }: RawAnswer) => type?.toString().split(';')[0];

function refusalFaults(answer: RawAnswer): string[] {
  if (mediaTypeOf(answer) !== 'application/problem+json') return ['it is not a problem document'];
  const problem = JSON.parse(answer.text) as { status: number; code: string };
  return [
    ...bodyFaults(problemBody, problem),
    ...(problem.status === answer.status ? [] : [`its body has the status ${problem.status}`]),
    ...(PROBLEM_CODES[answer.status]?.[problem.code] ? [] : [`${problem.code} is not in problem-codes.ts`]),
  ];
}

/** How an answer departs from its route's declaration. Pages and probes have none, and so no faults. */
export function answerFaults(method: string, path: string, answer: RawAnswer): string[] {
  const operation = OPERATIONS.find(({ route, pattern }) => route.method === method && pattern.test(path));
  if (!operation) return [];
  const form = operation.forms[answer.status];
  const type = mediaTypeOf(answer);
  const faults = () => {
    // A page for people tells them of a refusal in a page.
    if (answer.status >= 400)
      return type === 'text/html' && operation.route.writes === type ? [] : refusalFaults(answer);
    if (!form) return ['the status is not declared'];
    if (type !== form.type) return [`the type is ${type}, and not ${form.type}`];
    return form.schema ? bodyFaults(form.schema, JSON.parse(answer.text)) : [];
  };
  return faults().map((fault) => `${operation.id} answered ${answer.status}: ${fault}`);
}

export function webhookFaults(body: { type: string }): string[] {
  const { stepWebhook, ...own } = WEBHOOKS;
  const webhook =
    Object.values(own).find((one) => one.body.shape.type.safeParse(body.type).success) ?? stepWebhook;
  return bodyFaults(webhook.body, body).map((fault) => `the webhook ${body.type}: ${fault}`);
}
