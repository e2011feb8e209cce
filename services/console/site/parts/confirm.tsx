/**
 * Buttons that act. `ActionButton` covers most cases:
 *
 *   <ActionButton question={t('Delete it?', '要删除吗？')} result={t('Deleted', '已删除')} run={(send) => send('DELETE', path)}>
 *
 * Call `confirm` yourself when the question needs a look-up first, such as a count. Either way the question and
 * the action are fixed at the click, so a list that refreshes behind the dialog changes neither.
 */
import { Button, Checkbox, Group, Modal, Stack } from '@mantine/core';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { OperationId } from '#libs/client/contracts';
import { useMay } from '../access.js';
import { announce, ApiError, complain, newIdempotencyKey, queryClient, type Send, sender } from '../api.js';
import { t } from '../words/language.js';
import { Complaint } from './basics.js';
import { rememberFocus } from './focus.js';

export interface Action<Answer> {
  /** Write through `send`, so that a retry after a lost answer does not act twice. */
  run: (send: Send, isOptionTicked: boolean) => Promise<Answer>;
  /** The message after a success. By default "Done". `false` is for an action that shows its result itself. */
  result?: false | string | ((answer: Answer) => string);
  /** The version that was shown. The action is refused if the thing has changed since. */
  etag?: string | undefined;
}

export interface Question<Answer> extends Action<Answer> {
  title: string;
  question: ReactNode | ((isOptionTicked: boolean) => ReactNode);
  /** The label of a checkbox, which starts unticked. */
  option?: string | undefined;
}

/** Runs one attempt at a time, and keeps the idempotency key until one succeeds. */
function useAttempts() {
  const [busy, setBusy] = useState(false);
  const live = useRef({ key: newIdempotencyKey(), busy: false }).current;
  async function attempt<Answer>({ run, result, etag }: Action<Answer>, isOptionTicked = false) {
    if (live.busy) return false;
    setBusy((live.busy = true));
    try {
      const answer = await run(sender(live.key, etag ? { 'if-match': etag } : {}), isOptionTicked);
      live.key = newIdempotencyKey();
      if (result !== false)
        announce(typeof result === 'function' ? result(answer) : (result ?? t('Done', '已完成')));
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status !== 0 && error.status < 500) void queryClient.invalidateQueries();
      if (error.isKeySpent) live.key = newIdempotencyKey();
      if (error.status !== 412) throw error;
      throw new Error(
        t(
          'This has changed since it was shown, so nothing was done.',
          '此项在显示之后已被修改，因此没有执行。',
        ),
        { cause: error },
      );
    } finally {
      setBusy((live.busy = false));
    }
  }
  return { busy, attempt };
}

interface ConfirmationProps {
  opened: boolean;
  title: string;
  busy: boolean;
  onClose: () => void;
  onConfirm: () => void;
  children: ReactNode;
}

/** The dialog alone, for a question with inputs of its own. */
const Confirmation = ({ opened, title, busy, onClose, onConfirm, children }: ConfirmationProps) => (
  <Modal
    opened={opened}
    onClose={() => busy || onClose()}
    title={title}
    zIndex={250}
    closeButtonProps={{ 'aria-label': t('Close', '关闭') }}
  >
    <Stack style={{ overflowWrap: 'anywhere' }}>
      {children}
      <Group justify="end">
        <Button variant="default" disabled={busy} onClick={onClose}>
          {t('Back', '返回')}
        </Button>
        <Button loading={busy} onClick={onConfirm}>
          {t('Confirm', '确认')}
        </Button>
      </Group>
    </Stack>
  </Modal>
);

function Asking<Answer>({ asked, onEnd }: { asked: Question<Answer>; onEnd: (done: boolean) => void }) {
  const { busy, attempt } = useAttempts();
  const [ticked, setTicked] = useState(false);
  const [error, setError] = useState<Error>();
  const act = () => void attempt(asked, ticked).then((done) => done && onEnd(true), setError);
  return (
    <Confirmation opened title={asked.title} busy={busy} onClose={() => onEnd(false)} onConfirm={act}>
      <div>{typeof asked.question === 'function' ? asked.question(ticked) : asked.question}</div>
      {asked.option && (
        <Checkbox
          label={asked.option}
          checked={ticked}
          onChange={({ target }) => setTicked(target.checked)}
        />
      )}
      {error && <Complaint>{error.message}</Complaint>}
    </Confirmation>
  );
}

let show: (dialog: ReactNode) => void = () => undefined;

/** Is mounted once, so that a question outlives the row that asked it. */
export function Confirmations() {
  const [dialog, setDialog] = useState<ReactNode>();
  useEffect(() => {
    show = setDialog;
  }, []);
  return dialog;
}

/** Asks, acts, and shows the result. Resolves to whether it was done. A failure stays in the dialog, for a retry. */
export function confirm<Answer>(asked: Question<Answer>): Promise<boolean> {
  const returnFocus = rememberFocus();
  return new Promise((resolve) => {
    const end = (done: boolean) => {
      show(null);
      returnFocus();
      resolve(done);
    };
    show(<Asking key={newIdempotencyKey()} asked={asked} onEnd={end} />);
  });
}

/** Only asks. It is for a form's `submit`, which then sends, and shows its own result. */
export const agreesTo = (title: string, question: ReactNode) =>
  confirm({ title, question, run: () => Promise.resolve(), result: false });

interface ActionProps<Answer> extends Action<Answer> {
  /** A question to confirm first, for an action that cannot be undone. */
  question?: ReactNode;
  option?: string;
  /** The route behind it. It is hidden from those who may not call that. */
  needs?: OperationId;
  children: string;
}

export function ActionButton<Answer>({ question, needs, children: title, ...action }: ActionProps<Answer>) {
  const { busy, attempt } = useAttempts();
  const may = useMay();
  if (needs && !may(needs)) return null;
  return (
    <Button
      size="compact-sm"
      miw="max-content"
      variant={question ? 'light' : 'default'}
      color="red"
      loading={busy}
      onClick={({ detail: clicks }) => {
        // The second click of a double click can come after the answer, when Pause has already become Resume.
        if (clicks > 1) return;
        if (question) void confirm({ title, question, ...action });
        else attempt(action).catch(complain);
      }}
    >
      {title}
    </Button>
  );
}
