import type { Command } from 'commander';

export function addAuditCommand(_parent: Command): void {}
