import { readFileSync } from 'node:fs';
import type { Program } from '#libs/testing/programs';
import { Stack, type StackOptions } from '#libs/testing/stack';

export interface Figure {
  name: string;
  value: number;
  unit: string;
  atLeast?: number;
  atMost?: number;
}

export const isMet = ({ value, atLeast = -Infinity, atMost = Infinity }: Figure) =>
  value >= atLeast && value <= atMost;

export const shown = (value: number) =>
  value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 2 : 0 });

export function lineOf(figure: Figure): string {
  const { name, value, unit, atLeast, atMost } = figure;
  const target =
    atLeast !== undefined
      ? `at least ${shown(atLeast)}`
      : atMost !== undefined
        ? `at most ${shown(atMost)}`
        : '';
  const verdict = isMet(figure) ? target && `met: ${target}` : `MISSED: ${target || 'a number'}`;
  return `${name.padEnd(68)} ${shown(value).padStart(10)} ${unit.padEnd(6)} ${verdict}`.trimEnd();
}

/** What a file in `scenarios/` is handed. It exports `run(bench)`, and `long = true` if it runs only when named. */
export class Bench {
  readonly figures: Figure[] = [];

  constructor(
    private readonly servers: { postgresUrl: string; redisUrl: string },
    /** Multiplies the sizes of the work, for a quick trial of a scenario itself. */
    private readonly scale: number,
  ) {}

  size(full: number): number {
    return Math.max(1, Math.round(full * this.scale));
  }

  /** Runs the work on a new, empty installation that has no process yet. */
  async withStack<Result>(options: StackOptions, work: (stack: Stack) => Promise<Result>): Promise<Result> {
    const stack = await Stack.create({ ...this.servers, ...options });
    try {
      return await work(stack);
    } finally {
      await stack.stop();
    }
  }

  report(figure: Figure): void {
    this.figures.push(figure);
    console.log(`  ${lineOf(figure)}`);
  }
}

export function percentile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(sorted.length * share) - 1)] ?? NaN;
}

export const median = (values: number[]) => percentile(values, 0.5);

export async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Runs `count` tasks, `width` of them at a time. */
export async function inParallel(
  count: number,
  width: number,
  task: (index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const lane = async () => {
    while (next < count) await task(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}

/** A process's resident memory now, or at its peak. Linux only. */
export function memoryMb({ child }: Program, when: 'now' | 'peak' = 'now'): number {
  const status = readFileSync(`/proc/${child.pid}/status`, 'utf8');
  return Number(new RegExp(`${when === 'now' ? 'VmRSS' : 'VmHWM'}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
}
