export const policyConfig = {};
