import { sql } from 'drizzle-orm';
import { inOneTransaction, type PersonalData } from '#libs/pipeline/personal-data/declaration';
import { quotationsIn, redactRows } from '#libs/pipeline/personal-data/quotations';

const providerErrors = inOneTransaction('provider errors', async (tx, people) => {
  const quoting = people.mayBeInText(sql`last_error`) ?? sql`last_error is not null`;
  for (const table of ['providers', 'circuits'])
    await redactRows(tx, people, { table, columns: ['last_error'] }, quoting);
});

/** A provider's answer may quote an address, an alert may quote that answer, and an action may name a user. */
export const operationsData: PersonalData = {
  erase: [
    providerErrors,
    quotationsIn('alerts', { table: 'alerts', columns: ['summary', 'facts'] }),
    quotationsIn('actions', { table: 'operator_actions', columns: ['details'] }),
  ],
};
