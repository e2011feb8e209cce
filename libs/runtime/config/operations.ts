export const operationsConfig = {};
