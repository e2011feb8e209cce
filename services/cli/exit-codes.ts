export const FAILED = 1;
/** Nothing went wrong, but it is not so yet: files differ from the server, or a message is still on its way. */
export const NOT_YET = 2;
