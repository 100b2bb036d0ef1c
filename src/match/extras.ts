// What Node and the simulated network bring as `Platform.extras`. Other code imports only the types of these files.

export { LanResponder, searchLan } from "../connect/lan.ts";
export { ReflexiveAddress } from "../connect/reflexive-address.ts";
export { SpareSocket } from "../connect/spare-socket.ts";
export { saveReport } from "../files/report/save.ts";
export { keepUndoneSave } from "../files/undone-saves.ts";
export { ReplayFiles } from "../replay/replay-files.ts";
export { fetchUploads } from "./content-uploads.ts";
export { controlsFor } from "./predicting.ts";
export { storedIdentity } from "./stored-identity.ts";
