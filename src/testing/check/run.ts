// The host plays a segment of turns, then another copy replays it from the snapshot before. Taking turns in segments,
// not tick by tick, means that even copies with one module between them find it in another state than they left it in.

import { LockstrideError, MalformedError, messageOf } from "../../base/errors.ts";
import { createRandom } from "../../game/random.ts";
import { type Rulebook, rulebookOf } from "../../game/rulebook.ts";
import { describeScenario, type ScenarioPart } from "../../game/scenario.ts";
import type { AnyGame } from "../../game/types.ts";
import { checkValues } from "../../game/values.ts";
import { loadGlobals } from "../../platform/globals.ts";
import { originOf } from "./call-site.ts";
import { ExponentBreakpoints } from "./exponent-breakpoints.ts";
import { type CheckResult, Findings } from "./findings.ts";
import { GameInstance } from "./game-instance.ts";
import { HazardRecorder } from "./hazard-recorder.ts";
import { HazardTrials } from "./hazard-trials.ts";
import { Host } from "./host.ts";
import { Obstacles } from "./obstacles.ts";
import type { GameLoader, Settings } from "./options.ts";
import { patchGlobals } from "./patches.ts";
import { adviceOnClasses, type Played, replay, type Segment } from "./replay.ts";
import { watchReturns } from "./returned-states.ts";
import { rollBack } from "./rollbacks.ts";

const MAX_SEGMENT_TICKS = 64;
/** A segment keeps a snapshot of every tick. */
const MAX_SEGMENT_BYTES = 64 * 1024 * 1024;
/** An engine never unloads a module, so the copies are counted. */
const FRESH_COPIES = 12;
/** A state that cannot be saved is looked through after each tick, or less often if it has more objects than this. */
const OBJECTS_PER_TICK = 2000;

export async function runCheck(game: AnyGame | GameLoader<AnyGame>, settings: Settings): Promise<CheckResult> {
  loadGlobals();
  const watch = new HazardRecorder();
  const restoreGlobals = patchGlobals();
  let probes: ExponentBreakpoints | undefined;
  try {
    probes = ExponentBreakpoints.open(watch);
    return await new DeterminismRun(game, settings, watch, probes).run();
  } finally {
    restoreGlobals();
    probes?.close();
  }
}

class DeterminismRun {
  private readonly findings = new Findings();
  private suspects!: HazardTrials;
  private readonly loaded = new Set<unknown>();
  private scenario: readonly ScenarioPart[] = [];
  private ticks = 0;
  private restores = 0;

  constructor(
    private readonly game: AnyGame | GameLoader<AnyGame>,
    private readonly settings: Settings,
    private readonly watch: HazardRecorder,
    private readonly probes: ExponentBreakpoints | undefined,
  ) {}

  async run(): Promise<CheckResult> {
    const { findings, watch } = this;
    const loading = new HazardRecorder();
    const rules = await loading.recordLoading(() => this.loadRules());
    const watched = watchReturns(rules, (rule) => this.reportReturn(rule, host.tick));
    const host: Host = new Host(this.instanceOf(watched), this.settings, watch, findings);
    const suspects = new HazardTrials(findings, rules);
    this.suspects = suspects;
    this.scenario = describeScenario(rules);
    await suspects.addFromLoading(loading.hazardCalls, () => this.load());
    if (!this.probes) suspects.readRules();
    try {
      await this.play(host);
    } finally {
      this.free(host);
    }
    suspects.report(watch.hazardCalls);
    const found = findings.list().sort((a, b) => a.tick - b.tick);
    const { ticks, restores } = this;
    const commands = Object.fromEntries(host.commandCounts);
    return { ok: found.length === 0, findings: found, ticks, restores, copies: this.loaded.size, commands };
  }

  private async play(host: Host): Promise<void> {
    const { ticks, seed } = this.settings;
    const random = createRandom(`stretches ${seed}`);
    let joiner: GameInstance | undefined;
    let joinerCount = 0;
    for (let match = 0; this.ticks < ticks; match++) {
      if (!this.survives(host, () => host.startMatch(match === 0 ? `${seed}` : `${seed} ${match}`))) return;
      do {
        if (!joiner || this.ticks >= (joinerCount * ticks) / FRESH_COPIES) {
          joiner = await this.loadJoiner();
          joinerCount++;
        }
        const copy = joiner;
        const segment = { snapshot: host.snapshot, turns: [] as Played[] };
        const length = random.int(1, Math.min(MAX_SEGMENT_TICKS, Math.ceil(ticks / 4)));
        const hasSurvived = this.survives(host, () => this.playSegment(host, segment.turns, length));
        if (!this.survives(host, () => this.compare(copy, segment)) || !hasSurvived) return;
        if (!this.survives(host, () => host.checkRestoring())) return;
        if (!this.survives(host, () => this.compareRollbacks(copy, segment))) return;
      } while (this.ticks < ticks && !host.copy.simulation.ended);
      if (!this.survives(host, () => this.compareOriginal(host))) return;
      // A game that is over before its first tick would start again for ever.
      if (host.tick === 0) return;
    }
  }

  private playSegment(host: Host, turns: Played[], length: number): void {
    let byteCount = 0;
    do {
      this.probes?.update(host.copy.rules.deterministicGlobals);
      const played = host.playTurn();
      turns.push(played);
      byteCount += played.snapshot.length;
      if (played.turn.tick > 0) this.ticks++;
      if (host.copy.simulation.ended || this.ticks >= this.settings.ticks) return;
    } while (turns.length < length && byteCount < MAX_SEGMENT_BYTES);
  }

  private compare(joiner: GameInstance, segment: Segment): void {
    const { findings, suspects, watch } = this;
    // After either of these the copies are bound to differ, and it would say nothing new.
    if (findings.has("changed-constants") || findings.has("invalid-state")) return;
    this.restores++;
    const divergence = replay(joiner, segment);
    if (!divergence) {
      suspects.follow(watch.hazardCalls, joiner, segment);
      return;
    }
    const { tick, path, symptom } = divergence;
    const source = divergence.findSource();
    const message =
      `A copy that went on from a snapshot ${symptom}. The rules depend on something outside the state: a module's ` +
      "variable, cache or WeakMap, or an object that the state shares with the module. Move it into the state." +
      adviceOnClasses(joiner);
    findings.add(source ?? path?.replace(/\d+/g, "") ?? "", { kind: "hidden-state", message, tick, path, source });
  }

  private compareRollbacks(joiner: GameInstance, segment: Segment): void {
    const finding = this.doCopiesDiffer || this.findings.has("prediction") ? undefined : rollBack(joiner, segment);
    if (!finding) return;
    // A fresh copy's counter agrees with the host's once. If it no longer does without rollbacks, they are not to blame.
    this.compare(joiner, segment);
    if (!this.doCopiesDiffer) this.findings.add("", finding);
  }

  private compareOriginal({ original }: Host): void {
    const finding = this.doCopiesDiffer ? undefined : original.compare();
    if (finding) this.findings.add("original", finding);
  }

  private free(host: Host): void {
    try {
      this.survives(host, () => host.free());
    } catch (error) {
      // Freeing reads the state, and meets the getter or the `save` that has been reported for throwing.
      if (!this.findings.has("invalid-state")) throw error;
    }
  }

  private reportReturn(rule: string, tick: number): void {
    const message =
      `${rule} returned a new state, which Lockstride ignores. Change the state in place. With a reducer, keep its ` +
      "value in a field, as in state.game = reduce(state.game).";
    this.findings.add(rule, { kind: "returned-state", message, tick });
  }

  /**
   * Plays the rest of the ticks on a state that cannot be saved, so that one run lists all that is in the way, also the
   * classes and calls that come later. Returns false if it finds nothing to list.
   */
  private listObstacles(host: Host): boolean {
    const { simulation, rules } = host.copy;
    const obstacles = new Obstacles(rules.classes);
    const look = () =>
      Math.ceil(obstacles.look({ state: simulation.state, result: simulation.result }, host.tick) / OBJECTS_PER_TICK);
    let period = look();
    if (obstacles.isEmpty) return false;
    try {
      while (this.ticks < this.settings.ticks && !simulation.ended) {
        this.probes?.update(rules.deterministicGlobals);
        host.playUnsaved();
        if (host.tick > 0) this.ticks++;
        if (host.tick % period === 0) period = look();
      }
    } catch (error) {
      if (!(error instanceof LockstrideError)) throw error;
      // `ctx.trace` refuses what the list already has.
      if ((error.cause as LockstrideError | undefined)?.code !== "invalid-state") this.reportFailure(error, host.tick);
    }
    look();
    for (const [cause, finding] of obstacles.findings()) this.findings.add(cause, finding);
    return true;
  }

  /** Then any further comparison is bound to fail, and would say nothing new. */
  private get doCopiesDiffer(): boolean {
    return (["hidden-state", "changed-constants", "invalid-state"] as const).some((kind) => this.findings.has(kind));
  }

  /** Reports what would stop a match. Any other error is the check's own. */
  private survives(host: Host, work: () => void): boolean {
    try {
      work();
      return true;
    } catch (error) {
      if (!(error instanceof LockstrideError || error instanceof MalformedError)) throw error;
      const isRefusal = error instanceof LockstrideError && error.code === "invalid-state";
      // The list has no place for a `save` that throws, or for a state that is too large.
      if (!isRefusal || error.cause) this.reportFailure(error, host.tick);
      if (isRefusal && !this.listObstacles(host)) this.reportFailure(error, host.tick);
      return false;
    }
  }

  private reportFailure(error: Error, tick: number): void {
    const message = messageOf(error);
    const isGameError = error instanceof LockstrideError && error.code === "game-error";
    const path = /^state\.?(\S+) /.exec(message)?.[1];
    const source = isGameError ? originOf(error) : undefined;
    this.findings.add("", { kind: isGameError ? "game-error" : "invalid-state", message, tick, path, source });
  }

  private async loadJoiner(): Promise<GameInstance> {
    const known = this.loaded.size;
    const copy = await this.load();
    if (this.loaded.size === known) return copy;
    const part = describeScenario(copy.rules).find(({ hash }, index) => hash !== this.scenario[index]?.hash);
    if (part) {
      const message = `Two copies of the game disagree on ${part.label} once loaded, so every joiner would be refused.`;
      this.findings.add("", { kind: "changed-constants", message, tick: 0, path: part.label });
    }
    return copy;
  }

  private async load(): Promise<GameInstance> {
    return this.instanceOf(await this.loadRules());
  }

  private async loadRules(): Promise<Rulebook> {
    const loaded = typeof this.game === "function" ? await this.game() : { default: this.game };
    const game = (loaded as { default?: AnyGame } | undefined)?.default ?? (loaded as AnyGame);
    const rules = rulebookOf(game);
    this.loaded.add(game);
    return rules;
  }

  private instanceOf(rules: Rulebook): GameInstance {
    const { options, content } = this.settings;
    return new GameInstance(rules, checkValues(rules.options, options, "The options", "invalid-option"), content);
  }
}
