import { LockstrideError } from "../base/errors.ts";
import type { Connector } from "./connector.ts";
import type { OutgoingCall } from "./outgoing-call.ts";

/** Says which routes were tried, and why each failed. */
export function explainFailure(
  connector: Connector,
  { remoteCandidates, relayState, rtcFailure }: OutgoingCall,
): LockstrideError {
  if (!remoteCandidates) {
    const cause = connector.client.isConnected
      ? "The coordinator knows the invite, but its host did not answer. It may have just stopped: ask for the code again."
      : `The connection to the coordinator was lost (${connector.client.lastFailure}). Check yours, and try again.`;
    return new LockstrideError("unreachable", cause).with(connector.client.isConnected ? {} : { case: "coordinator" });
  }
  const own = connector.gatherer.candidates();
  const direct = remoteCandidates.udp
    ? `none of the host's ${new Set([...remoteCandidates.local, ...remoteCandidates.outside]).size} addresses answered`
    : "the host is a browser, which has no port";
  let punched = "the two routers would not let each other's datagrams in";
  if (own.udp && remoteCandidates.udp) {
    if (!connector.gatherer.hasReflexiveAddress) punched = "UDP seems to be blocked here, since STUN got no answer";
  } else if (!own.rtc || !remoteCandidates.rtc) {
    // Only a machine with UDP is no browser.
    const lacking = own.rtc ? "the host lacks" : `this machine lacks${own.udp ? " (install node-datachannel)" : ""}`;
    punched = `a browser needs WebRTC, which ${lacking}`;
  } else punched = `WebRTC did not connect${rtcFailure ? ` (${rtcFailure})` : ""}`;

  const isRefused = relayState.includes("declined");
  const otherwise = remoteCandidates.udp ? "have the host forward its port" : "let another player host";
  const fix = `${isRefused ? "Allow the relay" : "Try again"}, or ${otherwise}.`;
  return new LockstrideError(
    isRefused ? "relay-refused" : "unreachable",
    `The host could not be reached. Tried direct: ${direct}. Tried punched: ${punched}. Tried the relay: ${relayState}. ${fix}`,
  );
}
