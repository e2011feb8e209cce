import type { Command } from 'commander';

export function addImportExpirablesCommand(_parent: Command): void {}
