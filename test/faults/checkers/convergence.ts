import { Acquaintance } from "../acquaintance.ts";
import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/**
 * After healing, everyone who can be is in one running match: any two machines of which one can find the other have
 * the same master and the same state, blots included; the match holds their seats and no others; and a command that
 * each player sends then runs on all of them.
 */
export function checkConvergence(stage: Stage, fail: Fail): Checker {
  const acquaintance = new Acquaintance(stage);
  const probes = new Map<Joined, number>();

  const masterOf = ({ machine }: Joined) =>
    stage.present.find((it) => it.isMaster && it.machine.fingerprint === machine.epoch().master);

  function disunity(): string | undefined {
    const joining = stage.participants.find(({ isAlive, match }) => isAlive && !match);
    if (joining) return `${joining.name} is still joining`;
    for (const participant of stage.present) {
      const { name, match } = participant;
      const master = masterOf(participant);
      if (match.status !== "running") return `${name} is ${match.status}`;
      if (master?.machine.epoch().number !== participant.machine.epoch().number) return `${name} has no master`;
      if (master.match.status !== "running") return `${master.name} is ${master.match.status}`;
      if (match.state.blot !== master.match.state.blot) return `${name} is out of sync with ${master.name}`;
      const side = stage.present.filter((other) => masterOf(other) === master);
      const stranger = stage.present.find((to) => !side.includes(to) && acquaintance.canDial(participant, to));
      if (stranger && !participant.device.spectate) return `${name} and ${stranger.name} play apart`;
      const players = side.filter(({ isPlayer }) => isPlayer).map(({ device }) => device.name);
      const seats = match.players.map(({ name, connected }) => (connected ? name : `${name} (silent)`));
      if (seats.sort().join() !== players.sort().join()) return `${name} shows the players ${seats}, not ${players}`;
    }
    return undefined;
  }

  function unheardProbe(): string | undefined {
    for (const sender of stage.present.filter(({ isPlayer }) => isPlayer)) {
      if (!probes.has(sender)) probes.set(sender, sender.sendNote());
    }
    for (const [sender, n] of probes) {
      const side = stage.present.filter((other) => sender.isAlive && masterOf(other) === masterOf(sender));
      const deaf = side.find(({ match }) => !match.state.notes[sender.id]?.includes(n));
      if (deaf) return `the last note of ${sender.name} has not run on ${deaf.name}`;
    }
    return undefined;
  }

  let obstacle: string | undefined;
  return {
    look() {
      acquaintance.update();
      if (stage.now < stage.healedAt) return;
      obstacle = disunity();
      if (obstacle) probes.clear();
      else obstacle = unheardProbe();
    },
    isWaiting: () => obstacle !== undefined,
    finish() {
      if (obstacle) fail(obstacle);
    },
  };
}
