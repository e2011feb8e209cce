import type { EventFacts, Fill, Materials, Person } from '#libs/channels/common/channel';
import { fieldPath, translated } from '#libs/channels/common/translation';
import { channelOf, type Step } from '#libs/channels/list';
import type { JsonObject } from '#libs/platform/contracts/primitives';
import type { FieldError } from '#libs/platform/contracts/problem';
import { literalMarkup } from '#libs/platform/templates/markup';
import {
  checkTemplate,
  type Reader,
  renderMarkup,
  renderTemplate,
  TemplateError,
  type Variables,
} from '#libs/platform/templates/render';
import { languageFor } from './step-language.js';

export function variablesOf(event: EventFacts, person: Person | undefined, secrets?: JsonObject): Variables {
  const { id, type, source, createdAt, actor, subject, data, variables, tenant, tenantFacts } = event;
  const common = {
    user: person,
    tenant: tenant && {
      id: tenant,
      name: tenantFacts?.name ?? null,
      data: tenantFacts?.data ?? {},
      destinations: tenantFacts?.accounts?.messenger ?? [],
      endpoints: tenantFacts?.accounts?.webhook ?? [],
    },
    actor,
    subject,
    data,
    secrets,
    event: { id, type, source, createdAt },
  };
  // A literal that starts with a spread and then adds fields takes V8 many times as long.
  return variables ? Object.assign({}, variables, common) : common;
}

/** What a step sends to one person, in their language. Throws a `TemplateError` that names the field. */
export function composeStep(
  step: Step,
  event: EventFacts,
  person: Person | undefined,
  secrets?: JsonObject,
  materials: Materials = {},
) {
  const channel = channelOf(step);
  const locale = person?.locale ?? event.tenantFacts?.locale ?? materials.defaults?.locale;
  const { original, translations, textLocale, lang, dir } = languageFor(
    step,
    locale,
    materials.defaults?.locale,
  );
  const reader = {
    locale,
    textLocale,
    timezone: person?.timezone ?? event.tenantFacts?.timezone ?? materials.defaults?.timezone,
  };
  const variables = variablesOf(event, person, secrets);
  variables.lang = lang;
  variables.dir = dir;
  // It is null instead of missing, because a missing variable in a layout's footer would stop a critical mail.
  variables.unsubscribeUrl = materials.unsubscribeUrl ?? null;
  variables.ackUrl = materials.ackUrl ?? null;
  const filling =
    <Form, Output>(render: (template: string, format: Form, given: Variables, to: Reader) => Output) =>
    (field: string, template: string, format: Form, more?: Variables) => {
      try {
        // As in `variablesOf`, a spread would be much slower.
        return render(template, format, more ? Object.assign({}, variables, more) : variables, reader);
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
        throw new TemplateError(`${fieldPath(field, translations)}: ${error.message}`);
      }
    };
  const fillText = filling(renderTemplate);
  const fill: Fill = (field, template, format = 'text', more) => fillText(field, template, format, more);
  const fillMarkup = filling(renderMarkup);
  const inLanguage = translated(step, translations, channel.alternatives);
  return channel.compose(inLanguage, { fill, fillMarkup, event, person, locale, original, materials });
}

const BLANK_EVENT: EventFacts = { id: '', type: '', source: null, createdAt: '' };

function problemsOf(step: Step): FieldError[] {
  const errors: FieldError[] = [];
  const fill: Fill = (field, template, format = 'text') => {
    try {
      checkTemplate(template, format);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      errors.push({ path: field, message: error.message });
    }
    return '';
  };
  const channel = channelOf(step);
  channel.compose(step, {
    fill,
    fillMarkup: (field, template, format) => literalMarkup(fill(field, template, format)),
    event: BLANK_EVENT,
    person: undefined,
    locale: undefined,
    materials: undefined,
  });
  return [...errors, ...(channel.problems?.(step) ?? [])];
}

/** The step's templates that do not parse, in any language, each under its field. */
export function brokenTemplates(step: Step): FieldError[] {
  const own = problemsOf(step);
  const isNew = ({ path, message }: FieldError) =>
    !own.some((error) => error.path === path && error.message === message);
  const inTranslations = Object.entries(step.locales ?? {}).flatMap(([tag, fields]) =>
    problemsOf(translated(step, [[tag, fields]], channelOf(step).alternatives))
      .filter(isNew)
      .map(({ path, message }) => ({ path: `locales.${tag}.${path}`, message })),
  );
  return [...own, ...inTranslations];
}
