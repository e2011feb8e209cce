import { availableParallelism } from 'node:os';

const SUITES = {
  quick: ['**/*.test.ts', '!**/*.slow.test.ts'],
  slow: ['**/*.slow.test.ts'],
  all: ['**/*.test.ts'],
};
const suite = process.env.TEST_SUITE ?? 'quick';

export default {
  roots: ['libs', 'services', 'tests'],
  testMatch: SUITES[suite],
  testTimeout: suite === 'quick' ? 90_000 : 240_000,
  // Tests often wait on servers, so it takes one worker more than there are cores to keep them all busy.
  maxWorkers: availableParallelism() + 1,
  setupFilesAfterEnv: ['<rootDir>/libs/testing/jest-setup.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^#(libs|services)/(.*)$': '<rootDir>/$1/$2.ts',
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'],
  },
  transform: { '\\.ts$': '<rootDir>/scripts/jest-transform.mjs' },
};
