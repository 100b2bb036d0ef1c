import { type Link, Stream } from "../../link/link.ts";
import { encodeMessage, type Message } from "../../wire/messages.ts";

export function send(link: Link, message: Message, stream: Stream = Stream.messages): void {
  link.sendMessage(stream, encodeMessage(message));
}
