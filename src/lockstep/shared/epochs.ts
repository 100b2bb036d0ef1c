import { type Epoch, MAX_TAKEOVERS, type Takeover } from "../../wire/messages.ts";

/** Nobody honest is this many epochs ahead. The bound keeps a liar from using up the numbers. */
export const MAX_EPOCH_LEAD = 1000;

/** Which master this peer follows or is, and which it has promised to accept. */
export class Epochs {
  /** The one that it leads or last followed. */
  current: Epoch = { number: 0, master: "" };
  /** It refuses any older one. */
  promised: Epoch = this.current;
  /** The latest on this peer's timeline, oldest first. */
  takeovers: Takeover[] = [];

  enter(epoch: Epoch, takeovers = this.takeovers): void {
    this.current = this.promised = epoch;
    this.takeovers = takeovers;
  }

  promise(epoch: Epoch): void {
    this.promised = epoch;
  }

  noteTakeover(takeover: Takeover): void {
    this.takeovers = [...this.takeovers, takeover].slice(-MAX_TAKEOVERS);
  }
}
