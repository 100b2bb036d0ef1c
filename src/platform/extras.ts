// What Node and the simulated network bring as `Platform.extras`. Other code imports only the types of these files.

export { LanResponder, searchLan } from "../connect/lan.ts";
export { ReflexiveAddress } from "../connect/reflexive-address.ts";
export { SpareSocket } from "../connect/spare-socket.ts";
export { saveReport } from "../files/report/save.ts";
export { keepUndoneSave } from "../files/undone-saves.ts";
export { openContentCache } from "../lockstep/follower/content-cache.ts";
export { Door } from "../lockstep/master/door.ts";
export { fetchUploads } from "../match/content-uploads.ts";
export { controlsFor } from "../match/predicting.ts";
export { storedIdentity } from "../match/stored-identity.ts";
export { ReplayFiles } from "../replay/replay-files.ts";
export { withWorker } from "./worker-connection.ts";
