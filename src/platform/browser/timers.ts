/** Browsers slow a hidden page's timers to one a second or one a minute, but not a worker's. */
const WORKER_SOURCE = "let t;onmessage=({data:[ms,id]})=>{clearTimeout(t);t=setTimeout(()=>postMessage(id),ms)}";
const MAX_WAIT_MS = 3_600_000;
/** After timers have run, messages leave them alone for this share of the time that they took. */
const REST_SHARE = 0.25;

const timers = new Set<{ readonly dueAt: number; readonly callback: () => void }>();
let wakeAt = Number.POSITIVE_INFINITY;
let restsUntil = 0;
let pageTimer: ReturnType<typeof setTimeout> | undefined;
let worker: Worker | null | undefined;
let latestRequest = 0;

export function setTimer(delayMs: number, callback: () => void): () => void {
  const timer = { dueAt: performance.now() + Math.max(0, delayMs), callback };
  timers.add(timer);
  wakeBy(timer.dueAt);
  return () => void timers.delete(timer);
}

/**
 * Where a page's policy forbids the worker, arriving messages call this and so keep the pace. Those that queued up
 * during a long tick do not: with a tick for each, a slow machine would never get to the end of them, nor draw.
 */
export function runOverdueTimers(): void {
  if (performance.now() >= Math.max(wakeAt, restsUntil)) wake();
}

function wake(): void {
  const now = performance.now();
  wakeAt = Number.POSITIVE_INFINITY;
  try {
    for (const timer of [...timers].sort((a, b) => a.dueAt - b.dueAt)) {
      if (timer.dueAt <= now && timers.delete(timer)) timer.callback();
    }
  } finally {
    const endedAt = performance.now();
    restsUntil = endedAt + (endedAt - now) * REST_SHARE;
    let earliest = Number.POSITIVE_INFINITY;
    for (const timer of timers) earliest = Math.min(earliest, timer.dueAt);
    wakeBy(earliest);
  }
}

// Both clocks are set and the first one wins, so a worker that is slow to start, or never does, costs nothing.
function wakeBy(time: number): void {
  if (time >= wakeAt) return;
  wakeAt = time;
  const waitMs = Math.min(Math.ceil(time - performance.now()), MAX_WAIT_MS);
  clearTimeout(pageTimer);
  pageTimer = setTimeout(wake, waitMs);
  if (worker === undefined) worker = startWorker();
  worker?.postMessage([waitMs, ++latestRequest]);
}

function startWorker(): Worker | null {
  try {
    const started = new Worker(URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" })));
    // An answer that is under way cannot be cancelled. Heeding old ones would queue ever more ticks ahead of the page's own work.
    started.onmessage = ({ data }) => {
      if (data === latestRequest) wake();
    };
    started.onerror = () => {
      worker = null;
    };
    return started;
  } catch {
    return null;
  }
}
