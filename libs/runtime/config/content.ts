export const contentConfig = {};
