export const expiryConfig = {};
