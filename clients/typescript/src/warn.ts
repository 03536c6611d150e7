/** Bounds the memory and the output of warnings. */
const MOST_WARNINGS = 100;

const warned = new Set<string>();

/** Warns, once for each subject, of something that may be a mistake and may be meant. */
export function warnOnce(subject: string, message: string): void {
  if (warned.has(subject) || warned.size >= MOST_WARNINGS) return;
  warned.add(subject);
  console.warn(`frametide: ${message}`);
}
