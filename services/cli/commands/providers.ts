import type { Command } from 'commander';

export function addProvidersCommand(_parent: Command): void {}
