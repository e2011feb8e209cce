import { smtp } from '#services/email-worker/smtp';
import { providerTypes as push } from '#services/push-worker/providers';
import { providerTypes as sms } from '#services/sms-worker/providers';
import { providerTypes as wecom } from '#services/wecom-worker/providers';

/** The channels whose providers come from the settings. */
export const PROVIDER_TYPES = { email: [smtp], push, sms, wecom };
