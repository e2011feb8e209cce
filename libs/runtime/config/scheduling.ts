export const schedulingConfig = {};
