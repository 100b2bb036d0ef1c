// JavaScriptCore's shell has the language, and nothing of the web. Safari has both of these.

class Utf8Encoder {
  encode(text = ""): Uint8Array {
    const escaped = encodeURIComponent(text).match(/%..|./g) ?? [];
    return Uint8Array.from(escaped, (part) =>
      part.length > 1 ? Number.parseInt(part.slice(1), 16) : part.charCodeAt(0),
    );
  }
}

class Utf8Decoder {
  decode(bytes = new Uint8Array(0)): string {
    return decodeURIComponent(Array.from(bytes, (byte) => `%${byte.toString(16).padStart(2, "0")}`).join(""));
  }
}

if (!("TextEncoder" in globalThis)) Object.assign(globalThis, { TextEncoder: Utf8Encoder, TextDecoder: Utf8Decoder });
