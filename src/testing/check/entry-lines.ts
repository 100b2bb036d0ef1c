const MAX_LINE_LENGTH = 100;

/** A key of a game's definition as lines to paste. Each member brings its own comma. */
export function entryLines(key: string, members: readonly string[]): string[] {
  const lines: string[] = [];
  for (const member of members) {
    const fits = lines.length > 0 && lines.at(-1)!.length + member.length < MAX_LINE_LENGTH;
    lines.push(`${fits ? lines.pop() : " "} ${member}`);
  }
  return [`${key}: {`, ...lines, "},"];
}
