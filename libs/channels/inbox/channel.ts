import { ACTORS_SHOWN } from '#libs/channels/common/actors';
import type { Channel, EventFacts } from '#libs/channels/common/channel';
import { setsAny } from '#libs/channels/common/named-fields';
import type { JsonObject } from '#libs/platform/contracts/primitives';
import type { FieldError } from '#libs/platform/contracts/problem';
import { engines } from '#libs/platform/templates/engines';
import { type Action, renderActions } from './actions.js';
import { type InboxStep, inboxStep } from './step.js';

/** The actors and the number of events behind an item. An inbox step's templates can use these three variables. */
export interface Aggregation {
  actors: JsonObject[];
  actorCount: number;
  eventCount: number;
}

export interface Wording {
  title: string;
  body?: string;
  url?: string;
  data?: unknown;
  actions?: Action[];
}

export interface InboxContent extends Wording {
  /**
   * Renders the text again when the event is merged into an existing item. That item's actors and counts are known
   * only after the user's feed has been locked.
   */
  forAggregation(aggregation: Aggregation): Wording;
}

/** The actors and counts of one event, or of the whole digest if the event stands for one. */
export function aggregationOf({ actor, variables }: EventFacts): Aggregation {
  const given: Partial<Aggregation> = variables ?? {};
  const actors = given.actors ?? (actor ? [actor] : []);
  return {
    actors: actors.slice(0, ACTORS_SHOWN),
    actorCount: given.actorCount ?? actors.length,
    eventCount: given.eventCount ?? 1,
  };
}

function readsSecrets(template: string): boolean {
  try {
    return engines.text.globalVariablesSync(template, { partials: false }).includes('secrets');
  } catch {
    // The syntax check reports a template that does not parse.
    return false;
  }
}

function problems(step: InboxStep): FieldError[] {
  const { title, body, url, data = {}, actions = [], aggregate, digest, repeat } = step;
  const templates = [
    ...Object.entries({ title, body, url }),
    ...Object.entries(data).map(([key, template]) => [`data.${key}`, template] as const),
  ];
  renderActions(actions, (path, template) => {
    templates.push([path, template]);
    return template;
  });
  const errors = templates
    .filter(([, template]) => template !== undefined && readsSecrets(template))
    .map(([path]) => ({
      path,
      message: 'may not use secrets, because an inbox item is stored as plain text',
    }));
  for (const [index, action] of actions.entries())
    if ((aggregate || digest) && action.url === undefined)
      errors.push({
        path: `actions.${index}`,
        message: 'can only be a link with aggregate or digest, because the item stands for several events',
      });
  if (repeat)
    errors.push({
      path: 'repeat',
      message: 'cannot go in an inbox step, whose one item stays until it is read',
    });
  return aggregate && digest ? [...errors, { path: 'aggregate', message: 'cannot go with digest' }] : errors;
}

export const inbox: Channel<typeof inboxStep, InboxContent> = {
  step: inboxStep,
  service: 'inbox',
  providersFrom: 'none',
  label: { en: 'Inbox', zh: '站内信' },
  color: 'pink.4',
  writing: { words: ['title', 'body'], common: ['url'], look: 'item' },
  obeysQuietHours: false,
  suppressible: false,
  needs: (step) => setsAny(step, ['actions']) && 'inbox-actions',
  reach: () => 'recipient',
  addresses: (_step, person) => (person?.id ? [{ to: person.id, lane: '' }] : []),
  problems,
  compose(step, { fill, event }) {
    function forAggregation({ actors, actorCount, eventCount }: Aggregation): Wording {
      // A template can compute a variable's name, which `readsSecrets` cannot see, so the secrets are also withheld here.
      const variables = { actors, actorCount, eventCount, secrets: undefined };
      const render = (field: string, template: string) => fill(field, template, 'text', variables);
      const ownData =
        step.data && Object.entries(step.data).map(([key, value]) => [key, render(`data.${key}`, value)]);
      return {
        title: render('title', step.title),
        body: step.body === undefined ? undefined : render('body', step.body),
        url: step.url === undefined ? (event.subject?.url ?? undefined) : render('url', step.url),
        data: ownData ? Object.fromEntries(ownData) : event.data,
        actions: step.actions && renderActions(step.actions, render),
      };
    }
    // This runs for every delivery, and V8 is slow at a spread that is followed by more fields.
    return Object.assign(forAggregation(aggregationOf(event)), { forAggregation });
  },
};
