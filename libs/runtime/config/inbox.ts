export const inboxConfig = {};
