import { deliveryIds } from '#libs/pipeline/deliveries/routes';
import { eventIds } from '#libs/pipeline/events/routes';
import { operatorActions } from '#libs/pipeline/monitoring/tables';
import { findUser } from '#libs/pipeline/users/users';
import type { JsonObject } from '#libs/platform/contracts/primitives';
import type { Route } from '#libs/platform/contracts/route';
import type { Db } from '#libs/platform/db/database';
import type { Call } from '#libs/platform/http/handler';
import { identityOf } from '#libs/platform/http/identity';
import type { CallObserver } from '#libs/platform/http/router';
import { isPlainObject, valueAt } from '#libs/platform/runtime/collections';
import { traceIdFrom } from '#libs/platform/runtime/tracing';
import { processesWithout } from '#libs/platform/service/abilities';
import type { Context } from '#libs/platform/service/service';
import { ROUTES } from './routes.js';

// Only fields named here are kept, so that no present or future route can put a secret or content in the log.
const KEPT_OF_REQUEST = [
  'id',
  'ids',
  'filter',
  'version',
  'scopes',
  'sources',
  'tenant',
  'cancelKey',
  'source',
  'workflow',
  'withdraw',
  'group',
  'type',
];
const KEPT_OF_ANSWER = ['id', 'version', 'count', 'events', 'deliveries', 'imported'];
const IDS_KEPT = 20;

const OPERATION_IDS = new Map(
  Object.entries(ROUTES).map(([id, { method, path }]) => [`${method} ${path}`, id]),
);

/** These record themselves before they begin, whoever calls, because they take effect even if the call is cut off. */
const RECORDED_BY_HANDLER = new Set([ROUTES.eraseUser, ROUTES.eraseUsers, ROUTES.deleteTenant]);

/** Programs publish and update users all day long. Those calls are logged only when a person makes them in the console. */
function isOperatorAction(
  { method, access, path }: Route,
  { caller: { key, operator }, request, query, body }: Call,
): boolean {
  if (method === 'GET' || !(key ?? operator) || typeof access === 'string' || path.startsWith('/callbacks/'))
    return false;
  if (key && request.headers.authorization) {
    const routine = access.filter((scope) => scope === 'publish' || scope === 'users');
    if (
      routine.length > 0 &&
      (!access.includes('operate') || routine.some((scope) => key.scopes.includes(scope)))
    )
      return false;
  }
  const changesNothing =
    /\/(previews?|count)$/.test(path) ||
    [body, query].some((input: unknown) => isPlainObject(input) && input.dryRun === true);
  return !changesNothing;
}

/** An erasure rewrites only an entry's details, so a path that names a person is logged with its placeholders. */
const isAboutPerson = ({ path }: Pick<Route, 'path'>) =>
  /^\/v1\/(users\/\{|suppressions)|\{userId\}/.test(path);

function detailsOf(body: unknown, answer: unknown): JsonObject {
  const pick = (source: unknown, fields: string[]) =>
    Object.entries(isPlainObject(source) ? source : {}).filter(([field]) => fields.includes(field));
  const results = pick(answer, KEPT_OF_ANSWER).filter(([, value]) => typeof value !== 'object');
  const details = Object.fromEntries([...pick(body, KEPT_OF_REQUEST), ...results]);
  // Validation has turned these into row numbers.
  if (typeof details.id === 'number') details.id = eventIds.format(details.id);
  if (isPlainObject(details.filter)) {
    const { userId, eventId, ...rest } = details.filter;
    // The user may be erased already, so the log says only that one user was chosen.
    details.filter = {
      ...rest,
      ...(typeof eventId === 'number' && { eventId: eventIds.format(eventId) }),
      ...(userId !== undefined && { userId: '{userId}' }),
    };
  }
  if (Array.isArray(details.ids))
    details.ids = details.ids
      .slice(0, IDS_KEPT)
      .map((id: unknown) => (typeof id === 'number' ? deliveryIds.format(id) : id));
  return details;
}

const detailsAdded = new WeakMap<Call['response'], JsonObject>();

/** Lets a handler say more than the request and the answer do, such as the name of the key that it revokes. */
export function addToAction({ response }: Pick<Call, 'response'>, details: JsonObject): void {
  detailsAdded.set(response, { ...detailsAdded.get(response), ...details });
}

/** A route, or an address that is not one and so has to name its action. */
type Done = Pick<Route, 'method' | 'path'> & { action?: string };

const actionOf = ({ method, path, action }: Done) =>
  action ?? OPERATION_IDS.get(`${method} ${path}`) ?? `${method} ${path}`;

/** The action has happened by now, so a failure to record it is logged and the caller still gets the answer. */
export async function recordAction(
  { urgentDb, log }: Context,
  done: Done,
  { request, traceId, caller }: Pick<Call, 'request' | 'traceId' | 'caller'>,
  details: JsonObject = {},
): Promise<void> {
  const by = identityOf(caller);
  if (!by) return;
  const action = actionOf(done);
  try {
    await urgentDb.orm.insert(operatorActions).values({
      keyId: caller.key?.id ?? 0,
      operatorId: caller.operator?.id,
      keyName: by.name,
      action,
      method: done.method,
      path: isAboutPerson(done) ? done.path : request.path,
      via: caller.key && request.headers.authorization ? 'api' : 'console',
      details,
      traceId,
    });
  } catch (err) {
    log.error({ err, action, by: by.id, traceId }, "An operator's action was done and could not be recorded");
  }
}

/** Records what a command did straight in the database, under the route that does the same. */
export async function recordCommand(
  db: Db,
  command: string,
  route: Route,
  details: JsonObject,
): Promise<void> {
  await db.orm.insert(operatorActions).values({
    keyId: 0,
    keyName: command,
    action: actionOf(route),
    method: route.method,
    path: route.path,
    via: 'command',
    details,
    traceId: traceIdFrom(undefined),
  });
}

/**
 * Names the user in a call's path, in a field that their erasure clears. Nothing would clear the id of a user who is
 * erased already, or whom an older process erases, so it is left out in those cases.
 */
async function userDetailsOf(
  { urgentDb, settings }: Context,
  { path }: Route,
  { params }: Call,
): Promise<JsonObject> {
  const userId = valueAt(params, [path.startsWith('/v1/users/{id}') ? 'id' : 'userId']);
  if (typeof userId !== 'string' || !(await findUser(urgentDb, userId))) return {};
  const older = await processesWithout(urgentDb, 'action-log-erasure', settings.leaseMs, ['directory']);
  return older.length === 0 ? { userId } : {};
}

export const actionObserver =
  (context: Context): CallObserver =>
  (route, call, answer) => {
    if (RECORDED_BY_HANDLER.has(route) || !isOperatorAction(route, call)) return undefined;
    if (!isAboutPerson(route))
      return recordAction(context, route, call, {
        ...detailsAdded.get(call.response),
        ...detailsOf(call.body, answer),
      });
    // The action has happened, so it is recorded even if the user cannot be looked up.
    return userDetailsOf(context, route, call)
      .catch(() => ({}))
      .then((details) => recordAction(context, route, call, details));
  };
