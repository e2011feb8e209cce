import type { JsonObject } from '#libs/contracts/primitives';
import type { FieldError } from '#libs/contracts/problem';
import type { Step } from '#libs/contracts/workflows';
import { parseTemplate, renderTemplate, TemplateError, type Variables } from '#libs/templates/render';
import type { EventFacts, Fill, Person } from './channel.js';
import { channelOf } from './channels.js';

export function variablesOf(event: EventFacts, person: Person | undefined, secrets?: JsonObject): Variables {
  const { id, type, source, createdAt, actor, subject, data, variables } = event;
  return {
    ...variables,
    user: person,
    actor,
    subject,
    data,
    secrets,
    event: { id, type, source, createdAt },
  };
}

/** What a step sends to one person. Throws a `TemplateError` that names the field. */
export function composeStep(step: Step, event: EventFacts, person: Person | undefined, secrets?: JsonObject) {
  const fill: Fill = (field, template, format = 'text') => {
    try {
      return renderTemplate(template, format, variablesOf(event, person, secrets));
    } catch (error) {
      throw error instanceof TemplateError ? new TemplateError(`${field}: ${error.message}`) : error;
    }
  };
  return channelOf(step).compose(step, { fill, event, person });
}

const BLANK_EVENT: EventFacts = { id: '', type: '', source: null, createdAt: '' };

/** The step's templates that do not parse, each under its field. */
export function brokenTemplates(step: Step): FieldError[] {
  const errors: FieldError[] = [];
  const fill: Fill = (field, template, format = 'text') => {
    try {
      parseTemplate(template, format);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      errors.push({ path: field, message: error.message });
    }
    return '';
  };
  channelOf(step).compose(step, { fill, event: BLANK_EVENT, person: undefined });
  return [...errors, ...(channelOf(step).problems?.(step) ?? [])];
}
