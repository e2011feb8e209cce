import type { Command } from 'commander';

export function addOperationsCommands(_parent: Command): void {}
