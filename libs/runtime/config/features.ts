import { contentConfig } from './content.js';
import { directoryConfig } from './directory.js';
import { expiryConfig } from './expiry.js';
import { inboxConfig } from './inbox.js';
import { operationsConfig } from './operations.js';
import { policyConfig } from './policy.js';
import { schedulingConfig } from './scheduling.js';

/** The sections of the configuration file beside `channels`. */
export const featureConfig = {
  ...contentConfig,
  ...directoryConfig,
  ...expiryConfig,
  ...inboxConfig,
  ...operationsConfig,
  ...policyConfig,
  ...schedulingConfig,
};
