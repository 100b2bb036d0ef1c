import { PeerConnection } from "node-datachannel";

/** A native callback that finds its wrapper collected is a crash. */
const kept = [];

/** Both ends of a reliable and ordered data channel through the wire. */
export async function openChannels({ near, far }) {
  const peers = [0, 1].map(() => new PeerConnection("", { iceServers: [], bindAddress: near }));
  const channels = peers.map((peer, index) => {
    const other = peers[1 - index];
    peer.onGatheringStateChange((state) => {
      const description = state === "complete" && peer.localDescription();
      if (description) other.setRemoteDescription(description.sdp.replaceAll(near, far), description.type);
    });
    return new Promise((resolve) => {
      if (index === 1) return peer.onDataChannel(resolve);
      const channel = peer.createDataChannel("data");
      channel.onOpen(() => resolve(channel));
    });
  });
  kept.push(peers, channels);
  return Promise.all(channels);
}
