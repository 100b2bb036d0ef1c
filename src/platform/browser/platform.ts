import type { Platform } from "../../base/platform.ts";
import { rememberedIdentity } from "./identity.ts";
import { lightPlatform } from "./light-platform.ts";
import { browserRtc } from "./rtc.ts";

export const browserPlatform: Platform = {
  ...lightPlatform,
  rememberedIdentity,
  rtc: browserRtc,
};
