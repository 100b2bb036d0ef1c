// Names come from strangers, so everything here is set as text, never as markup.

export const byId = <T extends HTMLElement = HTMLElement>(id: string): T => document.getElementById(id) as T;

export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

const drawn = new WeakMap<Element, string>();

/** Replaces the children only when `key` has changed, since that takes the focus away and swallows a click. */
export function redraw(element: Element, key: unknown, children: () => (Node | string)[]): void {
  const text = JSON.stringify(key);
  if (drawn.get(element) === text) return;
  drawn.set(element, text);
  element.replaceChildren(...children());
}

const touchScreen = matchMedia("(pointer: coarse)");

/** One tap does the work of both buttons. */
export const forPointer = (text: string): string =>
  touchScreen.matches ? text.replace(/(Right-c|C)lick/g, "Tap").replace(/(right-)?click/g, "tap") : text;
