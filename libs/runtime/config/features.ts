/** The sections of the configuration file beside `channels`. */
export const featureConfig = {};
