import { errorCode, errorMessage } from '#libs/platform/runtime/errors';

export const isDeadlock = (error: unknown) => errorCode(error) === '40P01';

export const isUniqueViolation = (error: unknown) => errorCode(error) === '23505';

/** A row refers to one that does not exist. Belfry looks before it writes, so that row was deleted in between. */
export const isMissingReference = (error: unknown) => errorCode(error) === '23503';

/** PostgreSQL refused a value or a row: trying the same data again cannot help. */
export const isDataError = (error: unknown) => /^(2[123]|54)[\dA-Z]{3}$/.test(errorCode(error) ?? '');

/** The server is a standby, or was told to take no writes. */
export const isReadOnly = (error: unknown) => errorCode(error) === '25006';

/** PostgreSQL ended a statement that ran for too long, and undid it. A smaller piece of the same work may succeed. */
export const isStatementTimeout = (error: unknown) => errorCode(error) === '57014';

/** A statement timed out, either on the server or in the client. Behind a pooler, it is the client that gives up. */
export const tookTooLong = (error: unknown) =>
  isStatementTimeout(error) || errorMessage(error).startsWith('Query read timeout');

// The error codes that mean an outage: PostgreSQL's connection, rollback, resource and operator errors, lock and idle
// timeouts, a write to a standby, and network errors.
const OUTAGE_CODE =
  /^((08|40|53|57|58)[\dA-Z]{3}|55P03|25P03|25006|E(CONN\w+|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|(HOST|NET)UNREACH|NOENT))$/;
// `pg` gives its own connection errors no code.
const OUTAGE_MESSAGE =
  /^(Connection terminated|Client (has encountered|was closed)|timeout exceeded when trying|timeout expired|Query read timeout|Cannot use a pool after)/;

/** The database could not be reached or was too busy. The work is not at fault, unless it `tookTooLong`. */
export const isOutage = (error: unknown) =>
  OUTAGE_CODE.test(errorCode(error) ?? '') || OUTAGE_MESSAGE.test(errorMessage(error));
