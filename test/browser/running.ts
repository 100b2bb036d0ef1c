// The browsers that the tests of one file share, since each takes seconds to start.

const running = new Map<string, Promise<{ close(): Promise<void> }>>();

export function launchOnce<Browser extends { close(): Promise<void> }>(name: string, launch: () => Promise<Browser>) {
  if (!running.has(name)) running.set(name, launch());
  return running.get(name) as Promise<Browser>;
}

export async function closeBrowsers(): Promise<void> {
  const browsers = [...running.values()];
  running.clear();
  await Promise.all(browsers.map(async (browser) => (await browser).close()));
}
