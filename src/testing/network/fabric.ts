import { type Address, hostOf } from "../../base/address.ts";
import { type Conditions, conditionsBetween } from "./conditions.ts";
import { RandomStream } from "./random-stream.ts";
import type { Scheduler } from "./scheduler.ts";
import type { TappedDatagram } from "./types.ts";

export const HEADER_BYTES = 28;
/** A limited link queues what it can carry in this time, and at least a few full datagrams. */
const QUEUE_MS = 200;
const MIN_QUEUE_BYTES = 4096;
/** A reordered or duplicated datagram is late by up to one latency plus this. */
const HOLD_BACK_MS = 20;

/** One direction of a machine's link. */
class Bottleneck {
  private freeAt = 0;

  /** When the datagram is through, or `undefined` if the queue is full. */
  pass(now: number, size: number, bandwidth: number): number | undefined {
    if (bandwidth === Number.POSITIVE_INFINITY) return now;
    const msPerByte = 1000 / bandwidth;
    const doneAt = Math.max(now, this.freeAt) + size * msPerByte;
    if (this.freeAt > now && doneAt - now > Math.max(QUEUE_MS, MIN_QUEUE_BYTES * msPerByte)) return undefined;
    this.freeAt = doneAt;
    return doneAt;
  }
}

/** One direction between two machines. */
interface Path {
  readonly random: RandomStream;
  conditions: Required<Conditions>;
  /** The `revision` that `conditions` was worked out for. */
  revision: number;
  losing: boolean;
  lastArrival: number;
}

/** A machine as the network sees it. */
export class NetworkInterface {
  readonly overrides: Conditions = {};
  readonly traffic = { sent: 0, received: 0 };
  readonly uplink = new Bottleneck();
  readonly downlink = new Bottleneck();
  readonly paths = new Map<NetworkInterface, Path>();
  readonly cutOffFrom = new Set<NetworkInterface>();
  connected = true;

  constructor(readonly name: string) {}
}

/** Carries datagrams between interfaces, and does to them what the conditions say. */
export class Fabric {
  /** Every host name that a machine has or had. */
  readonly hosts = new Map<string, NetworkInterface>();
  readonly receivers = new Map<Address, (bytes: Uint8Array, from: Address) => void>();
  readonly taps = new Set<(datagram: TappedDatagram) => void>();
  private revision = 0;

  constructor(
    readonly scheduler: Scheduler,
    readonly seed: number,
    private readonly conditions: Required<Conditions>,
  ) {}

  set(conditions: Conditions, nic?: NetworkInterface): void {
    Object.assign(nic?.overrides ?? this.conditions, conditions);
    this.revision++;
  }

  send(sender: NetworkInterface, from: Address, to: Address, bytes: Uint8Array): void {
    const now = this.scheduler.now;
    sender.traffic.sent += bytes.length + HEADER_BYTES;
    for (const tap of this.taps) tap({ from, to, bytes, time: now });
    const receiver = this.hosts.get(hostOf(to));
    if (!receiver) return;
    if (receiver === sender) {
      this.scheduler.at(now, () => this.deliver(receiver, from, to, bytes));
      return;
    }
    const path = this.pathBetween(sender, receiver);
    const { latency, jitter, duplicate, reorder, mtu } = path.conditions;
    if (bytes.length > mtu) return;
    const leavesAt = sender.uplink.pass(now, bytes.length + HEADER_BYTES, this.bandwidthOf(sender));
    if (leavesAt === undefined || !isOpen(sender, receiver) || loses(path)) return;

    const { random } = path;
    const travelMs = jitter > 0 ? Math.max(0, latency + (random.float() * 2 - 1) * jitter) : latency;
    const arrival = Math.max(path.lastArrival, leavesAt + travelMs);
    path.lastArrival = arrival;
    const arrive = (): void => this.arrive(sender, receiver, from, to, bytes);
    const maxHoldMs = latency + HOLD_BACK_MS;
    this.scheduler.at(random.chance(reorder) ? arrival + random.float() * maxHoldMs : arrival, arrive);
    if (random.chance(duplicate)) this.scheduler.at(arrival + random.float() * maxHoldMs, arrive);
  }

  private arrive(
    sender: NetworkInterface,
    receiver: NetworkInterface,
    from: Address,
    to: Address,
    bytes: Uint8Array,
  ): void {
    if (!isOpen(sender, receiver)) return;
    const now = this.scheduler.now;
    const doneAt = receiver.downlink.pass(now, bytes.length + HEADER_BYTES, this.bandwidthOf(receiver));
    if (doneAt === now) this.deliver(receiver, from, to, bytes);
    else if (doneAt !== undefined) this.scheduler.at(doneAt, () => this.deliver(receiver, from, to, bytes));
  }

  private deliver(receiver: NetworkInterface, from: Address, to: Address, bytes: Uint8Array): void {
    const receive = this.receivers.get(to);
    if (!receive) return;
    receiver.traffic.received += bytes.length + HEADER_BYTES;
    receive(new Uint8Array(bytes), from);
  }

  private bandwidthOf(nic: NetworkInterface): number {
    return nic.overrides.bandwidth ?? this.conditions.bandwidth;
  }

  private pathBetween(sender: NetworkInterface, receiver: NetworkInterface): Path {
    let path = sender.paths.get(receiver);
    if (!path) {
      const random = new RandomStream(this.seed, `${sender.name}>${receiver.name}`);
      path = { random, conditions: this.conditions, revision: -1, losing: false, lastArrival: 0 };
      sender.paths.set(receiver, path);
    }
    if (path.revision !== this.revision) {
      path.conditions = conditionsBetween(this.conditions, sender.overrides, receiver.overrides);
      path.revision = this.revision;
    }
    return path;
  }
}

function isOpen(sender: NetworkInterface, receiver: NetworkInterface): boolean {
  return sender.connected && receiver.connected && !sender.cutOffFrom.has(receiver);
}

/** Gilbert's two states, with the odds of changing chosen to give both the share of losses and the length of a run. */
function loses(path: Path): boolean {
  const { loss, burst } = path.conditions;
  if (burst === 1 || loss === 0 || loss === 1) {
    path.losing = false;
    return path.random.chance(loss);
  }
  const recovers = Math.min(1 / burst, (1 - loss) / loss);
  if (path.random.chance(path.losing ? recovers : (recovers * loss) / (1 - loss))) path.losing = !path.losing;
  return path.losing;
}
