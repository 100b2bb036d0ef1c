/** Every seed that has failed, by what it found. Add to it before fixing a failure. */
export const FAILED_ONCE: Readonly<Record<string, readonly number[]>> = {
  "newcomers were refused for differing from a master whose own state had been changed": [89, 270, 284, 397],
  "a player who came back by turns was taken for a newcomer with other rules": [142],
  "the commands checker missed notes that ran on the turn of a rematch or a load": [40, 68, 80, 282],
  "the closings checker expected a takeover from a seat that heard followers of an unreachable master": [448],
  "the epochs checker took two takeovers by one seat, on two timelines, for one": [1098],
  "the convergence checker read the state of a master in its lobby": [1111],
  "a strict master counted its own suspension against a player, and forgot them": [1236],
  "commands were streamed before their sender had a seat on the winning timeline, and lost": [2086],
  "an undo took a master back to a state other than the one that it had repaired others with": [1183, 2193, 3403],
  "the chat checker expected a line from before the master had joined": [965],
  "the holds checker took a drop for being out of sync for a lost seat": [1621],
  "a repair that an outage had prevented was held against a newcomer": [7475],
  "a line that was sent again to one timeline was not sent to a third": [9182],
  "the play checker took players who had been cut off for followers of a master with a new seat": [5204],
  "the input checker counted a silence across its master's suspension": [580],
  "a command that waited for its tick raised no `rejected` when a load had forgotten its sender": [267],
  "a load overtook the save that was asked for just before it": [2559],
  "news that a seat was waited for came after its removal, and the status stayed `waiting`": [3123, 16630],
  "the holds checker took a handshake without a welcome for hearing the master": [18797],
  "a seat that took over before a snapshot had come claimed the takeovers of the sender's timeline": [3487],
};

/** The same for `--late`. */
export const LATE_FAILED_ONCE: Readonly<Record<string, readonly number[]>> = {
  "a report that waited for the master's replica was held against a member under repair": [393, 814],
  "a repair that an outage had prevented counted fully towards a drop": [1904],
  "ready() threw in a match that still showed its lobby": [180, 270],
  "start() threw in a match that still showed its lobby": [230, 534],
  "the users started a match with a newcomer whom they could not see yet": [468, 1417],
  "the epochs checker took a late turn of the old timeline for one of the new": [168, 266],
};

/** The same for `--plain`. */
export const PLAIN_FAILED_ONCE: Readonly<Record<string, readonly number[]>> = {
  "a command refused in turns that a snapshot skipped raised no `rejected`": [34, 205, 793],
  "a repair used a shared snapshot from before the desync, until the machine was dropped": [95],
  "players seated just before the master failed did not know each other as seated": [166, 403, 600, 650],
  "a closed link's silence counted from its creation, which used up the seat hold": [10, 47, 58],
  "everyone closed when a leaving master named no successor, although a player could lead": [371],
  "a master's new address was known to its links alone": [1518, 1544],
  "a restarted player was refused in favour of its own dead process": [1534],
  "repeating a vote during a reconnect filled the queue of requests": [3296],
  "a spectator believed no player whose seat had timed out on its own timeline": [3843, 5515],
  "a spectator never asked a player who was seated after it last heard the master": [5515],
  "seats took over alone on an expired hold, without hearing each other": [3092],
  "turns were refused after their own master had renumbered its epoch, and a strict match stood still": [6191],
  "a seat waited 5 s before following a master that had a majority with it, too long for a spectator": [2899],
  "the convergence checker expected a match to look for a player that it had barred": [2407],
  "the simulator missed a second halt that came right after the first": [759],
  "the holds checker counted datagrams that came after the seat was taken": [818, 1084, 1351, 1642, 1660, 1921, 1999],
};
