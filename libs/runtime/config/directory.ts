export const directoryConfig = {};
