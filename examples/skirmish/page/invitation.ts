import { joinLinkOf } from "./connect.ts";
import { element } from "./element.ts";

const COPIED_MS = 1500;

/** Shows the code, and makes its link the page's address: a reload then joins it, which is how a host returns too. */
export function showInvitation(code: string): void {
  const link = element<HTMLInputElement>("link");
  const button = element("copy");
  const label = button.textContent;
  link.value = joinLinkOf(code);
  history.replaceState(null, "", link.value);
  element("invite").textContent = code;
  element("invitation").hidden = false;
  button.onclick = async () => {
    button.textContent = (await copy(link)) ? "Copied" : "Press Ctrl+C";
    setTimeout(() => (button.textContent = label), COPIED_MS);
  };
}

async function copy(field: HTMLInputElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    // Plain HTTP has no `navigator.clipboard`.
    field.select();
    return document.execCommand("copy");
  }
}
