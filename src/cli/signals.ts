/** npm passes Ctrl-C on to a process that the terminal has signalled already, so an instant repeat means nothing. */
const REPEAT_GRACE_MS = 1000;
/** Windows sends SIGHUP when the console closes, and ends the process seconds later whatever it does. */
const SIGNALS = ["SIGINT", "SIGTERM", ...(process.platform === "win32" ? ["SIGHUP", "SIGBREAK"] : [])];

/** Aborts on one of `SIGNALS`. A later signal calls `hurry`, if given, and the next ends a process that is slow to stop. */
export function stopSignal(hurry?: () => void): AbortSignal {
  const stop = new AbortController();
  const steps = [() => stop.abort(), ...(hurry ? [hurry] : [])];
  let isRepeat = false;
  function onSignal(): void {
    if (isRepeat) return;
    isRepeat = true;
    steps.shift()!();
    setTimeout(() => {
      isRepeat = false;
      if (steps.length === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
    }, REPEAT_GRACE_MS).unref();
  }
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return stop.signal;
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true });
  });
}
