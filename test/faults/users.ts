import { createRandom } from "../../src/game/random.ts";
import type { Random } from "../../src/game/types.ts";
import type { Joined } from "./participant.ts";
import type { Stage } from "./stage.ts";

/** Of the times that a user acts. */
const NOTE_SHARE = 0.4;
/** More than a datagram holds, so that it takes the reliable stream. */
const LONG_NOTE_BYTES = 2500;
const CHAT_SHARE = 0.05;
/** Fewer than may wait for a connection. */
const MOST_LINES = 12;
/** Users sit out a hold up to this long, and end a longer one by voting. */
const PATIENCE_MS = 10_000;

/** What the people at the machines do. Reconnecting, taking over and merging are never their job. */
export class Users {
  private readonly random: Random;
  /** Apart, so that held input changes no other draw. */
  private readonly inputRandom: Random;
  private readonly haltedAt = new Map<Joined, number>();

  constructor(private readonly stage: Stage) {
    this.random = createRandom(`users ${stage.plan.seed}`);
    this.inputRandom = createRandom(`input ${stage.plan.seed}`);
  }

  /** While the faults last. */
  play(elapsedMs: number): void {
    const { stage, random } = this;
    for (const user of stage.awake) {
      if (elapsedMs >= stage.plan.startAtMs) this.leaveLobby(user);
      this.answerHalt(user, stage.plan.choice, stage.plan.thinkMs);
      const isTalking = stage.plan.hasChat && user.isAlive && user.saidAt.length < MOST_LINES;
      if (isTalking && random.float() < CHAT_SHARE) user.match.chat(`${user.id} ${user.saidAt.push(stage.now) - 1}`);
      if (stage.plan.hasInput && user.isAlive && user.isPlayer) this.changeInput(user);
      if (!user.isAlive || !user.isPlayer || !user.machine.hasGame()) continue;
      while (random.float() < NOTE_SHARE) {
        user.sendNote(random.float() < 0.02 ? LONG_NOTE_BYTES : 0, random.float() > 0.05);
      }
    }
  }

  /** Once they are over. */
  tidyUp(): void {
    const { stage } = this;
    for (const device of stage.devices) {
      if (device.wantsIn && device.latest?.error?.code !== "kicked") void stage.join(device);
    }
    for (const user of stage.awake) {
      this.leaveLobby(user);
      this.answerHalt(user, "repair", 0);
      if (user.isMaster && user.match.status === "paused") user.match.resume();
      if (user.isAlive && user.isPlayer && stage.plan.options.seatHoldMs > PATIENCE_MS) this.voteOutTheDead(user);
    }
  }

  /** Everyone begins by holding keys down. What they hold when the faults end, they go on holding. */
  private changeInput(user: Joined): void {
    const random = this.inputRandom;
    if (user.presses === 0) user.setInput({ x: 1, press: ++user.presses });
    while (random.float() < (user.device.inputShare ?? 0)) {
      const press = user.input.press > 0 ? 0 : ++user.presses;
      user.setInput(random.float() < 0.5 ? { x: random.int(-1, 1) } : { press });
    }
  }

  private leaveLobby({ machine, match, isMaster, isPlayer }: Joined): void {
    if (match.status !== "lobby") return;
    // A loaded save goes on without those who do not come.
    const counted = match.players.filter(({ connected }) => connected || !machine.hasGame());
    const unready = counted.filter(({ ready }) => !ready).map(({ seat }) => seat);
    if (isMaster && unready.every((seat) => seat === match.seat)) {
      // start() rightly refuses for somebody who has come on a turn that a late replica has yet to show.
      if (!machine.hasUnseenSeats()) match.start();
    } else if (isPlayer && unready.includes(match.seat!)) match.ready();
  }

  private answerHalt(user: Joined, choice: "repair" | "continue", thinkMs: number): void {
    const { stage, haltedAt } = this;
    if (!user.isMaster || user.match.status !== "out-of-sync") return;
    if (!haltedAt.has(user)) {
      haltedAt.set(user, stage.now);
      const stop = user.match.on("status", () => {
        haltedAt.delete(user);
        stop();
      });
    }
    const since = haltedAt.get(user)!;
    if (stage.now - since < thinkMs) return;
    // One answer has to be enough.
    haltedAt.set(user, Number.POSITIVE_INFINITY);
    stage.log(`${user.name} chooses "${choice}"`);
    stage.hasParted ||= choice === "continue";
    void user.match.resolveDesync(choice);
  }

  private voteOutTheDead({ match }: Joined): void {
    for (const { seat, name, connected, votes } of match.players) {
      const device = this.stage.deviceOf(name);
      if (!connected && !device?.latest?.isAlive && !votes.includes(match.seat!)) match.voteKick(seat);
    }
  }
}
