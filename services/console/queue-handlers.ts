import { count } from 'drizzle-orm';
import { type ChannelName, CHANNELS, HIGH, LOW, NORMAL, type Rank } from '#libs/contracts/channels';
import { queueRoutes, type QueueView } from '#libs/contracts/queues';
import type { Db } from '#libs/db/database';
import { deadLetters } from '#libs/db/schema/deliveries';
import { handle, type Handler } from '#libs/http/handler';
import { pausedQueues, queueDepths, setPaused } from '#libs/queue/depths';
import type { Context } from '#libs/service/service';

async function readQueues(db: Db): Promise<(channel: ChannelName) => QueueView> {
  const depths = await queueDepths(db);
  const paused = await pausedQueues(db);
  const dead = await db.orm
    .select({ channel: deadLetters.channel, count: count() })
    .from(deadLetters)
    .groupBy(deadLetters.channel);
  return (channel) => {
    const own = depths.filter(({ queue }) => queue === channel);
    const waitingAt = (rank: Rank) => own.find(({ priority }) => priority === rank)?.waiting ?? 0;
    return {
      channel,
      paused: paused.has(channel),
      waiting: own.reduce((sum, { waiting }) => sum + waiting, 0),
      waitingByPriority: { high: waitingAt(HIGH), normal: waitingAt(NORMAL), low: waitingAt(LOW) },
      delayed: own.reduce((sum, { delayed }) => sum + delayed, 0),
      deadLetters: dead.find((row) => row.channel === channel)?.count ?? 0,
      oldestWaitingSeconds: Math.max(0, ...own.map(({ oldestWaitingSeconds }) => oldestWaitingSeconds)),
    };
  };
}

export function queueHandlers({ db }: Context): Handler[] {
  async function pause(channel: ChannelName, paused: boolean): Promise<QueueView> {
    await setPaused(db, channel, paused);
    return (await readQueues(db))(channel);
  }
  return [
    handle(queueRoutes.listQueues, async () => ({
      items: CHANNELS.map(await readQueues(db)),
      nextCursor: null,
    })),
    handle(queueRoutes.pauseQueue, ({ params }) => pause(params.channel, true)),
    handle(queueRoutes.resumeQueue, ({ params }) => pause(params.channel, false)),
  ];
}
