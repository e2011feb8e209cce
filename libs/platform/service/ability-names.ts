// Apart from abilities.ts, because the types of `belfry/plugin` name these and must not bring in the database's.

/** What this release can do and some earlier one cannot. Release 0.1.0 lists nothing. A name is never removed. */
export const ABILITIES = [
  'sealed-urls',
  'inbox-actions',
  'snoozing',
  'tenants',
  'escalations',
  'category-rules',
  'local-times',
  'late-decisions',
  'mail-options',
  'webhook-options',
  'messenger',
  'wechat',
  'action-log-erasure',
] as const;
export type Ability = (typeof ABILITIES)[number];
