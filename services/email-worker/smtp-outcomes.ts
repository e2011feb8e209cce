import type { NodemailerError } from 'nodemailer';
import type { Outcome } from '#libs/sender/provider';

/** How far a message got. nodemailer's errors are the same for a drop before the body and after it. */
export type Progress = 'connecting' | 'envelope' | 'body';

const CONFIGURATION_FAULTS = ['EAUTH', 'ENOAUTH', 'EOAUTH2', 'ETLS', 'EREQUIRETLS', 'ECONFIG'];
const NO_SUCH_MAILBOX = /^5\d\d[ -]#?5\.1\.1\b/;
const AUTHENTICATION_REQUIRED = 530;

export function smtpOutcome(error: NodemailerError, progress: Progress): Outcome {
  const { code = '', command, responseCode, response = '' } = error;
  // The pool's own error names no command, and speaks of retries although it makes none.
  const closedUnderPool = code === 'ECONNECTION' && !command;
  const detail =
    response || `${code}: ${closedUnderPool ? 'The server closed the connection' : error.message}`;
  if (responseCode === 421) return { kind: 'throttled', detail };
  // SMTP has no such reply, so it says nothing about the message.
  if (responseCode !== undefined && responseCode >= 600)
    return { kind: progress === 'body' ? 'uncertain' : 'unavailable', detail };
  if (CONFIGURATION_FAULTS.includes(code) || responseCode === AUTHENTICATION_REQUIRED)
    return { kind: 'misconfigured', detail };

  if (responseCode !== undefined && responseCode >= 400) {
    const aboutTheMessage = code === 'EENVELOPE' || code === 'EMESSAGE';
    if (responseCode < 500) return { kind: aboutTheMessage ? 'retry' : 'unavailable', detail };
    if (!aboutTheMessage || command === 'MAIL FROM') return { kind: 'misconfigured', detail };
    const dead = command === 'RCPT TO' && NO_SUCH_MAILBOX.test(response);
    return { kind: 'rejected', detail, ...(dead && { deadAddress: 'invalid_address' }) };
  }
  // nodemailer refused it by itself, for an address or a size that the server cannot take.
  if (code === 'EENVELOPE' || code === 'EMESSAGE') return { kind: 'rejected', detail };
  if (progress === 'connecting') return { kind: 'unavailable', detail };
  if (progress === 'body') return { kind: 'uncertain', detail };
  // The server had closed a kept connection, and a new one may well work.
  return closedUnderPool ? { kind: 'unavailable', detail, thisMessageOnly: true } : { kind: 'retry', detail };
}
