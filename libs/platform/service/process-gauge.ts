import { type Aggregator, Gauge, type GaugeConfiguration } from 'prom-client';

/**
 * A gauge of the process's own state. Its `aggregator` says how the values of several workers are combined. Any other
 * gauge of Belfry's is taken to describe the database, so one worker's reading stands for all.
 */
export class ProcessGauge extends Gauge {
  constructor(configuration: GaugeConfiguration<string> & { aggregator: Aggregator }) {
    super(configuration);
  }
}
