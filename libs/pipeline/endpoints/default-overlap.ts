/**
 * How long a replaced secret goes on signing, unless the caller says otherwise. The command line's help shows it, and
 * would load every channel if it had to import the routes for that.
 */
export const DEFAULT_OVERLAP = '24h';
