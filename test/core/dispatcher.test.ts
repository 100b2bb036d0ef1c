import { LockstrideError } from "lockstride";
import { expect, test } from "vitest";
import { Dispatcher } from "../../src/lockstep/shared/dispatcher.ts";

/** A dispatcher with hooks like a peer's. `log` has all that ran, and `emit` queues an event for its listener. */
function rig() {
  const log = [];
  const events = [];
  const timers = [];
  const failures = [];
  const counts = { wakes: 0 };
  const emit = (name, listener = () => {}) => events.push({ name, listener });
  function setTimer(_ms, ring) {
    timers.push(ring);
    return () => {};
  }
  const dispatcher = new Dispatcher(
    { now: () => 0, setTimer },
    {
      wake: () => counts.wakes++,
      deliver() {
        for (let event = events.shift(); event; event = events.shift()) {
          log.push(`heard ${event.name}`);
          event.listener();
        }
      },
      fail(error) {
        failures.push(error);
        dispatcher.dispatch(() => {
          dispatcher.stop();
          emit("closed");
        });
        return new LockstrideError("closed", "internal", { cause: error });
      },
    },
  );
  /** A task that emits an event of its name before it has done its work. */
  const task = (name, listener?) => () => {
    emit(name, listener);
    log.push(name);
  };
  return { dispatcher, log, task, timers, failures, counts };
}

const BUG = new TypeError("planted");
const throwing = (error) => () => {
  throw error;
};

test.each(["dispatch", "call"])("no listener runs inside a task, even one that enters again by %s", (way) => {
  const { dispatcher, log, task, counts } = rig();
  dispatcher.dispatch(() => {
    dispatcher[way](task("inner"));
    log.push("end");
  });
  expect([log, counts.wakes]).toEqual([["inner", "end", "heard inner"], 1]);
});

test.each(["dispatch", "call"])(
  "after a %s, posts run in order with events after each, and then what was deferred",
  (way) => {
    const { dispatcher, log, task } = rig();
    dispatcher[way](() => {
      dispatcher.defer(task("later"));
      dispatcher.post(() => {
        dispatcher.post(task("3"));
        task("1")();
      });
      dispatcher.post(task("2"));
      log.push("end");
    });
    expect(log.join()).toBe("end,1,heard 1,2,heard 2,3,heard 3,later,heard later");
  },
);

test.each([
  ["nothing runs no waiting turn", false, "1,heard 1,call,returned,2,heard 2"],
  ["a turn has it run, after those that wait", true, "1,heard 1,call,2,heard 2,3,heard 3,returned"],
])("a listener's call that posts %s", (_, posts, expected) => {
  const { dispatcher, log, task } = rig();
  function listener() {
    dispatcher.call(() => {
      log.push("call");
      if (posts) dispatcher.post(task("3"));
    });
    log.push("returned");
  }
  dispatcher.dispatch(() => {
    dispatcher.post(task("1", listener));
    dispatcher.post(task("2"));
  });
  expect(log.join()).toBe(expected);
});

test("what is deferred outside any task runs at once", () => {
  const { dispatcher, log, task } = rig();
  dispatcher.call(() => {});
  dispatcher.defer(task("a"));
  expect(log).toEqual(["a", "heard a"]);
});

test("a call gives its caller its result or its refusal, and the peer goes on", () => {
  const { dispatcher, log, task, failures } = rig();
  const refusal = new LockstrideError("not-allowed", "no");
  expect(() => dispatcher.call(throwing(refusal))).toThrow(refusal);
  expect(dispatcher.call(() => 7)).toBe(7);
  dispatcher.dispatch(task("a"));
  expect([log, failures]).toEqual([["a", "heard a"], []]);
});

test("any other error of a call closes the peer, and the caller gets the cause", () => {
  const { dispatcher, log, failures } = rig();
  expect(() => dispatcher.call(throwing(BUG))).toThrow(expect.objectContaining({ code: "closed", cause: BUG }));
  expect([log, failures]).toEqual([["heard closed"], [BUG]]);
});

test.each([
  ["task", (_dispatcher, work) => work()],
  ["post", (dispatcher, work) => dispatcher.post(work)],
  ["deferred task", (dispatcher, work) => dispatcher.defer(work)],
])("an error in a %s closes the peer: its events are delivered, and nothing else runs", (_, start) => {
  const { dispatcher, log, task, failures } = rig();
  dispatcher.dispatch(() =>
    start(dispatcher, () => {
      dispatcher.post(task("posted"));
      dispatcher.defer(task("deferred"));
      task("a")();
      throw BUG;
    }),
  );
  dispatcher.dispatch(task("afterwards"));
  expect([log, failures]).toEqual([["a", "heard a", "heard closed"], [BUG]]);
});

test("a timer is a task, and nobody is there to take its refusal", () => {
  const { dispatcher, log, timers, failures, counts } = rig();
  const refusal = new LockstrideError("too-slow", "no");
  dispatcher.timer(throwing(refusal)).setIn(10);
  timers[0]();
  expect([log, failures, counts.wakes]).toEqual([["heard closed"], [refusal], 1]);
});
