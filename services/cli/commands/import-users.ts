import type { Command } from 'commander';

export function addImportUsersCommand(_parent: Command): void {}
