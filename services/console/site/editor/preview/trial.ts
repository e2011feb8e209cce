// Turns the document into what the server previews and tests, and the server's answer into faults of the document.
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQueries, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { Named } from '#libs/pipeline/drafts/version-routes';
import type { RecentEvent } from '#libs/pipeline/workflows/preview-routes';
import type { WorkflowPreview } from '#libs/pipeline/workflows/routes';
import type { FieldError } from '#libs/platform/contracts/problem';
import { useMay } from '../../access.js';
import { ApiError, call, type Page, useApi, withQuery } from '../../api.js';
import { t } from '../../words/language.js';
import { type Fault, faultIn } from '../document/faults.js';
import { languagesOf } from '../document/translations.js';
import { type Fields, fieldsOf, leavesOf, listOf, valueAt } from '../document/values.js';
import { workflowAround } from '../starters.js';
import { baseSample, type Overrides, typesOf, variablesOf, withOverrides } from './sample.js';

const PAUSE_MS = 250;
const MOST_TYPES = 5;
/** A file may have these beside its definition. */
const NOT_DEFINITION = ['$schema', 'key', 'version', 'paused', 'updatedAt', 'warnings'];

export interface TrialBody {
  workflow: Fields;
  layouts: Record<string, Fields>;
  sample: Fields;
}

/** A draft or a sample that is not valid gives `errors` in place of a preview. */
interface Outcome {
  preview?: WorkflowPreview;
  errors?: FieldError[];
}

const needsWarning = (needs: string[]) =>
  t(
    `This fails for people who have no ${needs.join(' or no ')}. Give it a default: {{ ${needs[0]} | default: '…' }}`,
    `没有 ${needs.join(' 或 ')} 的用户将收不到这条消息。请提供默认值：{{ ${needs[0]} | default: '…' }}`,
  );

async function preview(body: string): Promise<Outcome> {
  try {
    return { preview: await call<WorkflowPreview>('POST', '/v1/previews', JSON.parse(body)) };
  } catch (error) {
    if (error instanceof ApiError && error.problem?.errors?.length) return { errors: error.problem.errors };
    throw error;
  }
}

function faultsOf({ kind, key }: Named, { preview, errors = [] }: Outcome): Fault[] {
  const own = kind === 'workflow' ? 'workflow.' : `layouts.${key}.`;
  const steps = preview?.steps ?? [];
  const under = (index: number) => (kind === 'workflow' ? `steps.${index}` : '');
  const inFrame = (error: string) => (kind === 'layout' ? error.replace(`layout "${key}", `, '') : error);
  return [
    ...errors.map(({ path, message }): Fault => ({
      path: path.startsWith(own) ? path.slice(own.length) : path,
      message,
      severity: 'error',
    })),
    ...steps.flatMap(({ error }, index) => (error ? faultIn(inFrame(error), 'error', under(index)) : [])),
    ...steps.flatMap(({ needs }, index): Fault[] =>
      needs ? [{ path: under(index), message: needsWarning(needs), severity: 'warning' }] : [],
    ),
    ...(kind === 'workflow' ? (preview?.warnings ?? []) : []).map((warning) => faultIn(warning, 'warning')),
  ];
}

function useRecentEvents(workflow: Fields): RecentEvent[] {
  const [types] = useDebouncedValue(typesOf(workflow).slice(0, MOST_TYPES).join(' '), PAUSE_MS);
  const paths = useMay()('listSampleEvents') && types ? [...new Set(types.split(' '))] : [];
  const lists = useQueries({
    queries: paths.map((on) => ({
      queryKey: ['recent events', on],
      queryFn: () => call<{ items: RecentEvent[] }>('GET', withQuery('/v1/previews/events', { on })),
    })),
  });
  const byId = new Map(lists.flatMap(({ data }) => data?.items ?? []).map((event) => [event.id, event]));
  return [...byId.values()].sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}

/** Somebody without a language reads the installation's, which may be a translation. So the original needs a reader of its own. */
function localeFor(language: string, parts: unknown[]): string | undefined {
  const translated = languagesOf(parts).map((tag) => tag.slice(0, 2).toLowerCase());
  if (language || translated.length === 0) return language || undefined;
  return ['en', 'zh', 'fr', 'de'].find((tag) => !translated.includes(tag));
}

/** @param value Undefined while the text is not valid YAML. */
export function useTrial(named: Named, value: unknown, language: string) {
  const definition = Object.fromEntries(
    Object.entries(fieldsOf(value)).filter(([name]) => !NOT_DEFINITION.includes(name)),
  );
  const isLayout = named.kind === 'layout';
  const workflow = isLayout ? workflowAround(named.key) : definition;
  const layouts = isLayout ? { [named.key]: definition } : {};
  const steps = listOf(workflow.steps);

  const savedLayouts =
    useApi<Page<{ key: string }>>('/v1/layouts?limit=100', { refresh: false }).data?.items ?? [];
  const used = [
    'default',
    ...leavesOf(steps).flatMap(([path, key]) => (path.at(-1) === 'layout' ? String(key) : [])),
  ];
  const frames = isLayout ? [definition] : savedLayouts.filter(({ key }) => used.includes(key));
  const recent = useRecentEvents(workflow);
  const [event, setEvent] = useState<RecentEvent>();
  const [overrides, setOverrides] = useState<Overrides>({});
  const [variant, setVariant] = useState('');
  const variants = [
    ...new Set(
      steps.flatMap((step) => listOf(valueAt(step, ['variants'])).map((one) => String(valueAt(one, ['id'])))),
    ),
  ];
  const base = baseSample(workflow, frames, event);
  const sample = {
    ...withOverrides(base.sample, overrides),
    locale: localeFor(language, [definition, ...steps]),
    variant: variant || undefined,
  };

  const body: TrialBody = { workflow, layouts, sample };
  const [settled] = useDebouncedValue(value === undefined ? '' : JSON.stringify(body), PAUSE_MS);
  const query = useQuery({
    queryKey: ['preview', settled],
    queryFn: () => preview(settled),
    enabled: settled !== '',
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // While a field is half typed, the last message that could be rendered stays in view.
  const [shown, setShown] = useState<WorkflowPreview>();
  if (query.data?.preview && query.data.preview !== shown) setShown(query.data.preview);

  return {
    body,
    shown,
    isOutdated: value === undefined || !query.data?.preview,
    failure: query.error,
    faults: faultsOf(named, query.data ?? {}),
    variables: [
      ...(isLayout ? ['content', 'brand.name', 'brand.logoUrl', 'brand.color', 'dir'] : []),
      ...variablesOf(base.sample, recent),
    ],
    layoutKeys: savedLayouts.map(({ key }) => key),
    sampling: { ...base, recent, event, setEvent, overrides, setOverrides, variants, variant, setVariant },
  };
}
export type Trial = ReturnType<typeof useTrial>;
