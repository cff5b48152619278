/** The Secret, or the key of one, that a kubelet's message says a container lacks. */
export function missingSecretIn(message: string): { name: string; key?: string } | undefined {
  const [, key, holder] = /^couldn't find key (\S+) in Secret [^/\s]+\/(\S+)/.exec(message) ?? [];
  const name = holder ?? /^secret "([^"]+)" not found/.exec(message)?.[1];
  return name ? { name, key } : undefined;
}
