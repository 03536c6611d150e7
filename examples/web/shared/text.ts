/** Control characters, halves of surrogate pairs, and the marks that turn the direction of the text around them. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu;
const VISIBLE = /[^\s\p{Default_Ignorable_Code_Point}]/u;

/** Returns a player's text as one tidy line, or undefined if it is no string, is blank or is too long. */
export function tidyLine(text: unknown, maxLength: number): string | undefined {
  if (typeof text !== "string") return undefined;
  const line = text.replace(/\s+/g, " ").replace(UNPRINTABLE, "").trim();
  return VISIBLE.test(line) && Array.from(line).length <= maxLength ? line : undefined;
}
