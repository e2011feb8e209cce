/**
 * Gathers departures from the contract, for the test to fail on when it ends: thrown on the spot, a test's own
 * retrying could swallow them. Only jest turns it on, so benchmarks and the fault harness pay nothing.
 */
export const contractWatch = {
  isOn: false,
  faults: new Set<string>(),
  inspect(findFaults: () => string[]): void {
    if (this.isOn) for (const fault of findFaults()) this.faults.add(fault);
  },
};
