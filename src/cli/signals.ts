/** Runs the exit handlers, which remove temporary files, and then dies of the signal, as a calling shell expects. */
export function cleanUpOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => {
      process.once('exit', () => process.kill(process.pid, signal));
      process.exit();
    });
  }
}
