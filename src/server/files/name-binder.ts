import { messageOf } from "../../base/errors.ts";
import { ownersOf } from "../../connect/account-lookup.ts";
import { listOf } from "../../game/wording.ts";
import type { Log } from "../../platform/node/log.ts";
import { nodePlatform } from "../../platform/node/platform.ts";
import { MAX_NAMES_ASKED } from "../../wire/account-ids.ts";
import { MAX_NAME_LENGTH } from "../../wire/limits.ts";
import type { BindingStatus, NameBindings } from "./name-bindings.ts";

/** An answer that took longer is dated by its arrival, so that a slow coordinator lets no later account in. */
const QUICK_ANSWER_MS = 1000;

export type RightsList = "admins" | "allowed";

const WORDING = {
  admins: { list: "the admin list", command: "/promote NAME" },
  allowed: { list: "the whitelist", command: "/whitelist add NAME" },
};

/** Asks the coordinator whose the listed names are, and tells the operator. */
export class NameBinder {
  private asking: Promise<void> | undefined;
  private isAway = false;
  private isStopped = false;

  constructor(
    private readonly coordinator: URL,
    private readonly bindings: ReadonlyMap<RightsList, NameBindings>,
    private readonly log: Log,
    private readonly onBound: () => void,
  ) {}

  /** Never rejects. What the coordinator has not answered is asked at the next call. */
  ask(): Promise<void> {
    this.asking ??= this.askAll().finally(() => (this.asking = undefined));
    return this.asking;
  }

  stop(): void {
    this.isStopped = true;
  }

  private async askAll(): Promise<void> {
    try {
      for (const [list, bindings] of this.bindings) {
        while (!this.isStopped && (await this.askSome(list, bindings))) this.isAway = false;
      }
    } catch (error) {
      if (this.isAway || this.isStopped) return;
      this.isAway = true;
      this.log.warn(`Names that are new on the lists grant nothing until the coordinator answers. ${messageOf(error)}`);
    }
  }

  private async askSome(list: RightsList, bindings: NameBindings): Promise<boolean> {
    const names = bindings.questions(MAX_NAMES_ASKED);
    if (names.length === 0) return false;
    const sentAt = Date.now();
    // A file may hold a name of any length, and no account has one that is too long.
    const asked = names.map((name) => (name.length > MAX_NAME_LENGTH ? "" : name));
    const owners = await ownersOf(nodePlatform, this.coordinator, asked);
    if (this.isStopped) return false;
    const askedAt = Math.max(sentAt, Date.now() - QUICK_ANSWER_MS);
    const standings = names.map((name, index) => bindings.answer(name, owners[index]!, askedAt));
    this.report(list, (standing) => names.filter((_, index) => standings[index] === standing));
    this.onBound();
    return true;
  }

  private report(name: RightsList, namesOf: (standing: BindingStatus) => string[]): void {
    const { list, command } = WORDING[name];
    const [bound, nobodys, lost] = [namesOf("bound"), namesOf("nobody's"), namesOf("lost")];
    const advice = `That grants nothing to whoever takes the name. Once the right person has signed up, type ${command}.`;
    if (bound.length > 0)
      this.log.info(`found the accounts of ${listOf(bound)} on ${list}`, { event: "list", names: bound });
    if (nobodys.length > 0)
      this.log.warn(`No account had the name ${listOf(nobodys)} when it was put on ${list}. ${advice}`);
    if (lost.length > 0)
      this.log.warn(`The coordinator has lost or deleted the account of ${listOf(lost)} on ${list}. ${advice}`);
  }
}
