import type { MatchConfig } from "../../wire/messages.ts";
import type { AccessLists } from "./access-lists.ts";

/** The host's choices. Every peer that could lead keeps them, so that they outlive the host. */
export class Settings {
  constructor(
    public config: MatchConfig,
    public lists: AccessLists,
  ) {}

  amend(changes: Partial<MatchConfig>): void {
    this.config = { ...this.config, ...changes };
  }

  replace(config: MatchConfig, lists: AccessLists): void {
    this.config = config;
    this.lists = lists;
  }
}
