import { figuresOf } from './figures.js';

describe('figures', () => {
  it('judge success only among deliveries that were meant to go out', () => {
    const figures = figuresOf([
      { sent: 5, skipped: 90 },
      { delivered: 1, bounced: 1, dead: 1, cancelled: 2 },
    ]);
    expect(figures).toMatchObject({ total: 100, successRate: 0.75, latencyMs: null });
    expect(figuresOf([{ skipped: 3 }]).successRate).toBeNull();
  });

  it('place percentiles within their band, and at the edge of the last', () => {
    const rows = [{ from_100_ms: 80, from_1000_ms: 18, from_3600000_ms: 2, latency_sum_ms: 8_000_000 }];
    expect(figuresOf(rows).latencyMs).toEqual({ mean: 80_000, p50: 193.8, p95: 2250, p99: 3_600_000 });
  });
});
