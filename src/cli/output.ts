/** What is written to a pipe may still wait in the process. */
export async function flushOutput(): Promise<void> {
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write("", flushed))),
  );
}
