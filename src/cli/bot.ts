import { type Command, InvalidArgumentError } from "commander";
import type { Credentials } from "../accounts/account.ts";
import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { createRandom } from "../game/random.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import type { Match } from "../match/match.ts";
import { joinMatch } from "../match/playing.ts";
import { nodePlatform } from "../platform/node/platform.ts";
import { ChecksumHistory, lastCommonTick } from "./checksum-history.ts";
import { bindFlag, GAME_HELP, wholeNumber } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { keptAccount, loginFolderFlag } from "./login.ts";
import { print } from "./output.ts";
import { stopSignal, whenAborted } from "./signals.ts";

const MAX_BOTS = 1000;
const MAX_SECONDS = 1_000_000;

interface BotFlags {
  count: number;
  seconds?: number;
  password?: string;
  bind?: string;
  coordinator?: string;
  verified?: boolean;
  dataDir?: string;
}

interface Bot {
  readonly name: string;
  readonly match: Match<AnyGame>;
  readonly history: ChecksumHistory;
}

export function addBot(program: Command): void {
  program
    .command("bot")
    .description("join a match with players that follow the game's testBot, and compare their checksums")
    .argument("<game>", GAME_HELP)
    .argument("<target>", "the match: host:port, an invite code or a join link")
    .option("--count <number>", "how many bots join", wholeNumber(1, MAX_BOTS), 1)
    .option("--seconds <number>", "how long they play once all are in (default: until interrupted)", parseSeconds)
    .option("--password <text>", "the match's password")
    .option("--coordinator <url>", "the coordinator that knows the invite code")
    .option("--verified", "one bot joins as the account that login kept for --coordinator (default: bots are guests)")
    .addOption(loginFolderFlag())
    .addOption(bindFlag())
    .action(async (argument: string, target: string, flags: BotFlags) => {
      await runBots(await loadGame(argument), target, flags);
    });
}

function parseSeconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MAX_SECONDS) return Number(text);
  throw new InvalidArgumentError(`Give a number above 0 and up to ${MAX_SECONDS}.`);
}

/** Only when asked for, since the bot would take over the seat of the player who owns the account. */
async function accountFor({ verified, count, coordinator, dataDir }: BotFlags): Promise<Credentials | undefined> {
  if (!verified) return undefined;
  if (coordinator !== undefined && count === 1) return keptAccount({ coordinator, dataDir });
  throw invalidOption("--verified needs --coordinator, and a --count of 1, since an account holds one seat.");
}

async function runBots(game: AnyGame, target: string, flags: BotFlags): Promise<void> {
  const { count, seconds, password, bind, coordinator } = flags;
  const network = { password, bind, coordinator, account: await accountFor(flags) };
  const stop = new AbortController();
  const { signal } = stop;
  void whenAborted(stopSignal()).then(() => stop.abort());
  let failure: unknown;
  function fail(error: unknown): void {
    if (!signal.aborted) failure = error;
    stop.abort();
  }

  const bots: Bot[] = [];
  try {
    while (bots.length < count && !signal.aborted) {
      const name = network.account?.username ?? `bot-${bots.length + 1}`;
      const match = await joinMatch(game, target, { ...network, name, signal }, nodePlatform);
      const bot = { name, match, history: new ChecksumHistory() };
      bots.push(bot);
      play(game, bot, fail);
      print(`${name} joined in seat ${match.seat}`);
    }
  } catch (error) {
    fail(error);
  }
  if (seconds !== undefined) setTimeout(() => stop.abort(), seconds * 1000).unref();
  await whenAborted(signal);
  await Promise.all(bots.map(({ match }) => match.leave()));
  const disagreement = compare(bots);
  if (failure ?? disagreement) throw failure ?? disagreement;
}

function play(game: AnyGame, { name, match, history }: Bot, fail: (error: unknown) => void): void {
  const { testBot } = rulebookOf(game);
  const random = createRandom(`bot ${match.seat}`);
  if (match.status !== "lobby") history.record(match.tick, match.checksum);
  match.on("tick", (tick) => {
    history.record(tick, match.checksum);
    if (!testBot || match.status !== "running") return;
    try {
      const order = testBot(match.state, match.seat!, random);
      if (order && "input" in order) match.setInput(order.input as object);
      else if (order) match.send(order[0], order[1] as never);
    } catch (cause) {
      // Orders pile up behind a slow link. A player would wait, and so does a bot.
      if (cause instanceof LockstrideError && cause.code === "queue-full") return;
      fail(new LockstrideError("game-error", `testBot failed at tick ${tick}: ${messageOf(cause)}`, { cause }));
    }
  });
  match.on("desync", ({ tick, seats }) => {
    if (seats.includes(match.seat!)) fail(outOfSync(`${name} went out of sync at tick ${tick}.`));
  });
  match.on("closed", (_, error) => fail(new LockstrideError(error.code, `${name}: ${error.message}`)));
}

/** Prints each bot's checksum, and returns what is wrong with them. */
function compare(bots: readonly Bot[]): LockstrideError | undefined {
  if (bots.length === 0) return undefined;
  const tick = lastCommonTick(bots.map(({ history }) => history));
  if (tick === undefined) {
    return new LockstrideError("too-slow", "The bots ran no tick in common. Start the match, or raise --seconds.");
  }
  const checksums = bots.map(({ history }) => history.byTick.get(tick));
  for (const [index, { name }] of bots.entries()) print(`${name} tick ${tick} checksum ${checksums[index]}`);
  return new Set(checksums).size > 1 ? outOfSync(`The checksums differ at tick ${tick}.`) : undefined;
}

function outOfSync(finding: string): LockstrideError {
  const fix = "Look in the rules for Math.random, the clock, or data kept outside the state.";
  return new LockstrideError("out-of-sync", `${finding} ${fix}`);
}
