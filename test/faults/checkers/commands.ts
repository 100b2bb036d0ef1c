import type { Joined, Participant } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/**
 * Each command ran once, in order and in the game that it was given in, or raised `rejected`. A process that has ended cannot be told, so its last
 * commands may be missing.
 */
export function checkCommands(stage: Stage, fail: Fail): Checker {
  /** For each rejected note, the epoch that its sender was in. */
  const rejections = new Map<Participant, Map<number, number>>();
  const checkedTrails = new Set<number>();
  /** The notes that have run anywhere, as "author number". */
  const everRan = new Set<string>();

  function checkOrder({ match, name }: Joined): void {
    const { notes, trail } = match.state;
    if (checkedTrails.has(trail)) return;
    checkedTrails.add(trail);
    notes.forEach((ran, author) => {
      if (ran.some((n, index) => n <= (ran[index - 1] ?? 0))) fail(`${name} ran the notes of #${author} as ${ran}`);
    });
  }

  function checkFates(author: Participant, witness: Joined): void {
    const ran = witness.match.state.notes[author.id] ?? [];
    const rejected = rejections.get(author);
    const through = author.isAlive ? author.notesSent : (ran.at(-1) ?? 0);
    for (let n = 1; n <= through; n++) {
      const rejectedIn = rejected?.get(n);
      if (author.gameOfNote[n] !== witness.machine.loadedTurn()) {
        // A load replaces the record of what ran.
        const isAccountedFor = rejectedIn !== undefined || everRan.has(`${author.id} ${n}`);
        if (author.isAlive && !isAccountedFor) fail(`note ${n} of ${author.name} was lost to a load without a word`);
      } else if (ran.includes(n)) {
        // A rewind did undo it, unless its sender is still on that timeline: then a later merge cannot have brought it back.
        if (author.isAlive && rejectedIn === author.machine.epoch().number) {
          fail(`note ${n} of ${author.name} was rejected and ran`);
        }
      } else if (rejectedIn === undefined && (author.isAlive || !author.invalidNotes.has(n))) {
        fail(`note ${n} of ${author.name} neither ran on ${witness.name} nor was rejected`);
      }
    }
  }

  return {
    joined(participant) {
      const rejected = new Map<number, number>();
      rejections.set(participant, rejected);
      participant.match.on("event", (event) => {
        if (event.kind !== "note") return;
        const { author, n } = event;
        everRan.add(`${author} ${n}`);
        const [loadedTurn, turn] = [participant.machine.loadedTurn(), participant.machine.turn()];
        // A turn that loads a game first runs what a pause held back in the old one.
        const isOwnGame = stage.participants[author]!.gameOfNote[n] === loadedTurn || turn === loadedTurn;
        if (!isOwnGame) fail(`${participant.name} ran note ${n} of #${author} in another game than it was sent in`);
      });
      participant.match.on("rejected", ({ name, args }) => {
        if (name !== "note") return;
        const { n } = args as { n: number };
        if (rejected.has(n)) fail(`note ${n} of ${participant.name} was rejected twice`);
        rejected.set(n, participant.machine.epoch().number);
      });
    },
    ticked: checkOrder,
    finish() {
      for (const witness of stage.present.filter(({ match }) => match.status === "running")) {
        checkFates(witness, witness);
        if (witness.isMaster) for (const author of stage.participants) if (!author.isAlive) checkFates(author, witness);
      }
    },
  };
}
