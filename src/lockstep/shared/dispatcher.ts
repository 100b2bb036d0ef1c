import { LockstrideError } from "../../base/errors.ts";
import type { Platform } from "../../base/platform.ts";
import { Timer } from "../../base/timer.ts";

type Task = () => void;

/** Time and order of work, as the parts of a peer see them. A task that throws closes the match with that error. */
export interface Clock {
  now(): number;
  timer(task: Task): Timer;
  /** For work that comes from outside, such as a promise's. Within a task, it is part of that task. */
  dispatch(task: Task): void;
  /** Runs after the present task and the events that it causes, with no timer between. */
  defer(task: Task): void;
}

export interface DispatcherHooks {
  /** Comes before anything that enters from outside. */
  wake(): void;
  /** Calls the game's listeners, which may do anything. */
  deliver(): void;
  /** Closes the match, and returns the cause that it gave. */
  fail(error: unknown): LockstrideError;
}

/**
 * The one way into a peer, for datagrams, timers and the game's calls. It runs a task to its end, then what that task
 * has for the replica, and only then the game's listeners. So no listener ever meets a peer in the middle of its work.
 */
export class Dispatcher implements Clock {
  private running: "task" | "call" | undefined;
  private deferred: Task[] | undefined;
  private readonly posts: Task[] = [];
  private postCount = 0;
  private isStopped = false;

  constructor(
    private readonly platform: Pick<Platform, "now" | "setTimer">,
    private readonly hooks: DispatcherHooks,
  ) {}

  now(): number {
    return this.platform.now();
  }

  timer(task: Task): Timer {
    return new Timer(this.platform, () => this.dispatch(task));
  }

  dispatch(task: Task): void {
    if (this.isStopped) return;
    if (this.running) task();
    else this.run(() => this.awake(task));
  }

  defer(task: Task): void {
    if (this.deferred) this.deferred.push(task);
    else this.dispatch(task);
  }

  /** Hands something to the replica once the present task is over. Events are delivered after each, in order. */
  post(task: Task): void {
    this.postCount++;
    this.posts.push(task);
  }

  /**
   * For the game's calls. All that the action sets off is done when this returns. A `LockstrideError` is a refusal: it
   * goes to the caller, and the match goes on.
   */
  call<T>(action: () => T): T {
    if (this.running === "task" || this.isStopped) return action();
    let outcome = (): T => undefined as T;
    this.run(() => {
      try {
        const result = this.awake(action);
        outcome = () => result;
      } catch (error) {
        const cause = error instanceof LockstrideError ? error : this.hooks.fail(error);
        outcome = () => {
          throw cause;
        };
      }
    }, "call");
    return outcome();
  }

  /** No more tasks run. The events so far are still delivered. */
  stop(): void {
    this.isStopped = true;
  }

  private awake<T>(task: () => T): T {
    this.hooks.wake();
    return task();
  }

  private run(task: Task, kind: "task" | "call" = "task"): void {
    const { running, deferred: outer, postCount } = this;
    const deferred: Task[] = [];
    this.deferred = deferred;
    this.attempt(task, kind);
    // A listener's call that posts nothing must not run the turns that wait behind the one that it is looking at.
    if (this.postCount === postCount) this.deliver();
    else {
      do {
        const post = this.posts.shift();
        if (post && !this.isStopped) this.attempt(post, "task");
        this.deliver();
      } while (this.posts.length > 0 && !this.isStopped);
    }
    for (const next of deferred) if (!this.isStopped) this.run(next);
    this.deferred = outer;
    this.running = running;
  }

  private deliver(): void {
    // Again after a failure, so that the game hears of the close.
    if (!this.attempt(this.hooks.deliver, undefined)) this.attempt(this.hooks.deliver, undefined);
  }

  private attempt(task: Task, kind: Dispatcher["running"]): boolean {
    this.running = kind;
    try {
      task();
      return true;
    } catch (error) {
      this.running = "task";
      this.hooks.fail(error);
      return false;
    }
  }
}
