import { expect, test } from "vitest";
import { explainFailure } from "../../src/connect/failure.ts";

const BROWSER = { udp: false, rtc: true };
const BARE_NODE = { udp: true, rtc: false };

function messageFor(own: object, host: object): string {
  const connector = { gatherer: { candidates: () => own } };
  const call = { remoteCandidates: { local: [], outside: [], ...host }, relayState: "it does not answer" };
  return explainFailure(connector as never, call as never).message;
}

test("only the machine that can install node-datachannel is told to", () => {
  expect(messageFor(BARE_NODE, BROWSER)).toContain("this machine lacks (install node-datachannel)");
  expect(messageFor(BROWSER, BARE_NODE)).toContain("which the host lacks.");
  expect(messageFor({ udp: false, rtc: false }, BROWSER)).toContain("which this machine lacks.");
});

test("only a host that has a port is asked to forward it", () => {
  expect(messageFor(BROWSER, BARE_NODE)).toMatch(/have the host forward its port\.$/);
  expect(messageFor(BROWSER, BROWSER)).toMatch(/let another player host\.$/);
});
