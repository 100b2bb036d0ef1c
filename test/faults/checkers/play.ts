import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** Less than it takes for either end to count as silent. */
const HEARD_WITHIN_MS = 1500;

/**
 * Play on a side that stayed connected is never undone. That side is the one of a master whom everyone followed, for as
 * long as it has half of them and of the players, and is not suspended; or of any master, for as long as it has more than half.
 */
export function checkPlay(stage: Stage, fail: Fail): Checker {
  let connected: { master: Joined; everyone: Joined[]; side: Joined[] } | undefined;

  function sideOf(master: Joined): Joined[] {
    return stage.present.filter((other) => {
      const { condition, epoch, uplink } = other.machine;
      if (other === master) return true;
      if (!uplink() || epoch().master !== master.machine.fingerprint || !other.machine.ownSeat()) return false;
      const link = master.machine.member(other.machine.fingerprint)?.link;
      const isHeard = link && master.machine.now() - link.lastHeardAt < HEARD_WITHIN_MS;
      return isHeard && condition() === "settled" && other.machine.now() - uplink()!.lastHeardAt < HEARD_WITHIN_MS;
    });
  }

  return {
    joined(participant) {
      participant.match.on("undone", () => {
        if (connected?.side.includes(participant))
          fail(`${participant.name} stayed connected, and its play was undone`);
      });
    },
    look() {
      // Handing the lead back to the host undoes nothing, and `undone` would tell if it did.
      const isHost = (it: Joined) => it.machine.fingerprint === it.machine.config().host;
      const mayHandBack = connected?.side.some((it) => it !== connected!.master && isHost(it));
      if (connected?.master.isAlive && !connected.master.isMaster && !mayHandBack) {
        fail(`${connected.master.name} stayed connected to ${connected.side.length} players, and gave way`);
      }
      const players = stage.participants.filter(({ isAlive, device }) => isAlive && !device.spectate).length;
      const before = connected;
      connected = undefined;
      if (stage.plan.options.dedicated || stage.hasParted) return;
      for (const master of stage.awake.filter(({ isMaster }) => isMaster)) {
        const side = sideOf(master);
        // Those who were cut off a moment ago still count as heard, but know nothing of a seat that came since.
        const leadsEveryone = side.filter(({ match }) => match.players.length >= players).length === players;
        const everyone = leadsEveryone ? side : before?.master === master ? before.everyone : [];
        const hasHalf = everyone.length > 0 && 2 * everyone.filter((it) => side.includes(it)).length >= everyone.length;
        if (2 * side.length + Number(hasHalf) > players) connected = { master, everyone, side };
      }
    },
  };
}
