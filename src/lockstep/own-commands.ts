// Tells this machine's player of each command that will never run.

import type { Machine } from "./machine.ts";

/** Squares the outbox with the world, which may be on another timeline than the one that sealed its commands. */
export function reconcileOutbox(machine: Machine): void {
  const { outbox, fingerprint, runner, session } = machine;
  const seat = machine.world!.roster.of(fingerprint);
  for (const { bytes } of outbox.rewindTo(seat?.session === session ? seat.lastSequence : 0)) {
    reject(machine, bytes, "the match went on from an earlier tick, without it");
  }
  for (const { bytes } of outbox.markAllRejected((sequence) => runner.refusals.has(fingerprint, session, sequence))) {
    reject(machine, bytes, "it was refused while this machine was away");
  }
  outbox.recall();
}

export function rejectStale(_machine: Machine): void {}

export function rejectUnsent(machine: Machine): void {
  for (const { bytes } of machine.outbox.unsent) reject(machine, bytes, "the match closed before it was sent");
}

export function reject({ codec, events }: Machine, bytes: Uint8Array, reason: string): void {
  const { name, args } = codec.describe(bytes);
  events.rejected(name, args, reason);
}
