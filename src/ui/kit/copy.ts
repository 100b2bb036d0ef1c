/** Resolves to whether it worked. If not, the field has the focus, for copying by hand. */
export async function copy(field: HTMLInputElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    // Plain HTTP has no `navigator.clipboard`.
    const focused = (field.getRootNode() as ShadowRoot).activeElement as HTMLElement | null;
    field.focus();
    const isCopied = document.execCommand("copy");
    if (isCopied) {
      field.blur();
      focused?.focus();
    }
    return isCopied;
  }
}
