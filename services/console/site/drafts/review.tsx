/**
 * Reviewing the saved draft of a workflow or a layout, and approving or publishing it:
 *
 *   {isOpen && <ReviewDialog kind="workflow" definitionKey={key} onClose={close} onPublished={reload} />}
 */
import { Alert, Button, Group, Stack, Text, Title } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { ReplayView } from '#libs/pipeline/drafts/replay-routes';
import type { DraftDiff, DraftView } from '#libs/pipeline/drafts/routes';
import type { PublishedVersion } from '#libs/pipeline/drafts/version-routes';
import { call, useApi } from '../api.js';
import { Complaint, Loaded, Small } from '../parts/basics.js';
import { Dialog } from '../parts/form.js';
import { moment } from '../words/format.js';
import { t } from '../words/language.js';
import { Decision } from './decision.js';
import { Difference } from './difference.js';
import { DraftMarks } from './marks.js';
import { Overtaken } from './overtaken.js';
import { type DefinitionProps, draftPath } from './paths.js';
import { Replay } from './replay.js';

export interface ReviewProps extends DefinitionProps {
  onPublished?: (version: PublishedVersion) => void;
}

const Part = ({ title, children }: { title: string; children: ReactNode }) => (
  <section aria-label={title}>
    <Title order={3} size="h6" mb="xs">
      {title}
    </Title>
    {children}
  </section>
);

/** Reads something once for each revision of the draft and each live version, since a replay is real work. */
const useAbout = <Answer,>(path: string, { revision, liveVersion }: DraftView, enabled = true) =>
  useQuery({
    queryKey: [path, revision, liveVersion],
    queryFn: () => call<Answer>('GET', path),
    enabled,
    staleTime: 'static',
    gcTime: 0,
  });

function Review({ draft, ...props }: ReviewProps & { draft: DraftView }) {
  const { errors, warnings, overtaken, liveVersion } = draft;
  const diff = useAbout<DraftDiff>(`${draftPath(props)}/diff`, draft);
  const replay = useAbout<ReplayView>(`${draftPath(props)}/replay`, draft, errors.length === 0);
  const title =
    liveVersion === null
      ? t('The new text', '新的内容')
      : t(`Difference from version ${liveVersion}`, `与版本 ${liveVersion} 的差异`);
  return (
    <Stack>
      <Group gap="xs">
        <DraftMarks draft={draft} />
        <Small
          parts={[
            t(`Written by ${draft.author}`, `由 ${draft.author} 编写`),
            moment(draft.updatedAt),
            draft.approvedBy && t(`Approved by ${draft.approvedBy}`, `由 ${draft.approvedBy} 批准`),
          ]}
        />
      </Group>
      {overtaken && <Overtaken {...props} draft={draft} />}
      {errors.length > 0 && (
        <Complaint>
          {errors
            .map(
              ({ line, path, message }) =>
                `${t(`Line ${line}`, `第 ${line} 行`)}: ${path && `${path}: `}${message}`,
            )
            .join('\n')}
        </Complaint>
      )}
      {warnings.length > 0 && (
        <Alert color="yellow" style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
          {warnings.join('\n')}
        </Alert>
      )}
      <Part title={title}>
        <Loaded query={diff}>{(answer) => <Difference diff={answer.diff} label={title} />}</Loaded>
      </Part>
      {errors.length === 0 && (
        <Part title={t('Replay', '回放')}>
          <Loaded query={replay}>
            {(answer) => <Replay replay={answer} namesWorkflows={props.kind === 'layout'} />}
          </Loaded>
        </Part>
      )}
      {errors.length === 0 && !overtaken && diff.data?.revision === draft.revision && (
        <Decision {...props} draft={draft} />
      )}
    </Stack>
  );
}

/** Stops the reader when the text changes, so that nobody approves an edit that arrived while they were reading. */
function HeldReview({ current, ...props }: ReviewProps & { current: DraftView }) {
  const [read, setRead] = useState(current.text);
  if (read === current.text) return <Review {...props} draft={current} />;
  return (
    <Alert color="yellow">
      <Text size="sm" mb="xs">
        {t('The draft has changed while you were reading it.', '草稿在你阅读期间已被修改。')}
      </Text>
      <Button size="compact-sm" variant="default" onClick={() => setRead(current.text)}>
        {t('Read the new draft', '查看新的草稿')}
      </Button>
    </Alert>
  );
}

export function ReviewDialog({ onClose, onPublished, ...props }: ReviewProps & { onClose: () => void }) {
  const query = useApi<DraftView>(draftPath(props));
  const published = (version: PublishedVersion) => {
    onClose();
    onPublished?.(version);
  };
  // What the page read earlier may be older than the draft that was saved a moment ago.
  const fresh = (
    query.isFetchedAfterMount ? query : { ...query, data: undefined, error: null }
  ) as typeof query;
  return (
    <Dialog
      title={t(`Review ${props.definitionKey}`, `审阅 ${props.definitionKey}`)}
      size="xl"
      onClose={onClose}
    >
      <Loaded query={fresh}>
        {(draft) => <HeldReview {...props} current={draft} onPublished={published} />}
      </Loaded>
    </Dialog>
  );
}
