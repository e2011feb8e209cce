import { AreaChart, BarChart } from '@mantine/charts';
import { SegmentedControl } from '@mantine/core';
import type { DatabaseRates } from '#libs/pipeline/monitoring/stats-routes';
import { INTERVAL_MS } from '#libs/platform/contracts/durations';
import { useApi, withQuery } from '../../api.js';
import { Empty, Loaded, Panel, Small } from '../../parts/basics.js';
import { optionsOf } from '../../parts/inputs.js';
import { useChoice } from '../../url-state.js';
import { axisTime, compact, count } from '../../words/format.js';
import { t } from '../../words/language.js';

const INTERVALS = {
  minute: t('By minute', '按分钟'),
  hour: t('By hour', '按小时'),
  day: t('By day', '按天'),
};
const CHART = { h: 220, dataKey: 'at', valueFormatter: compact, xAxisProps: { minTickGap: 48 } };

/** Room for the top label of the axis. */
const HEADROOM = { margin: { top: 8 } };

const SERIES = [
  { name: 'swept', label: t('Swept', '已处理'), color: 'indigo.6' },
  { name: 'unreported', label: t('Not yet reported', '尚未上报'), color: 'orange.6' },
];

/** The server counts an item when it is reported, so those that still wait are put on the latest bar. */
export function Trend({ kind, unreported }: { kind: string; unreported: number }) {
  const [interval, setInterval] = useChoice('interval', ['minute', 'hour', 'day'], 'hour');
  const trend = useApi<{ points: { at: string; expired: number }[] }>(
    withQuery('/v1/expiry-trend', { kind, interval }),
    { keep: true },
  );
  const stepMs = INTERVAL_MS[interval];
  const lastStep = Math.floor(Date.now() / stepMs);
  return (
    <Panel
      title={t('Expiries', '过期数量')}
      actions={
        <SegmentedControl
          size="xs"
          aria-label={t('Interval', '间隔')}
          data={optionsOf(INTERVALS)}
          value={interval}
          onChange={setInterval}
        />
      }
    >
      <Loaded query={trend}>
        {({ points }) => {
          const byStep = new Map(
            points.map(({ at, expired }) => [Math.floor(Date.parse(at) / stepMs), expired]),
          );
          const data = Array.from({ length: 60 }, (_, index) => lastStep - 59 + index).map((step) => ({
            at: axisTime(new Date(step * stepMs).toISOString(), interval !== 'minute'),
            swept: byStep.get(step) ?? 0,
            unreported: step === lastStep ? unreported : 0,
          }));
          const total = count(data.reduce((sum, bar) => sum + bar.swept + bar.unreported, 0));
          return (
            <>
              <BarChart
                barChartProps={HEADROOM}
                {...CHART}
                type="stacked"
                withLegend
                data={data}
                series={SERIES}
              />
              <Small parts={[t(`${total} in this period`, `此期间共 ${total} 项`)]} />
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}

export const WRITES = t('Database writes a second', '数据库每秒写入');

export const DatabaseWrites = ({ series }: { series: DatabaseRates[] }) => (
  <Panel title={WRITES}>
    {series.length > 0 ? (
      <AreaChart
        areaChartProps={HEADROOM}
        {...CHART}
        withDots={series.length < 10}
        curveType="linear"
        data={series.map((rates) => ({ ...rates, at: axisTime(rates.at, false) }))}
        series={[{ name: 'writesPerSecond', label: WRITES, color: 'teal.6' }]}
      />
    ) : (
      <Empty>{t('The first samples are being taken.', '正在采集首批数据。')}</Empty>
    )}
  </Panel>
);
