// Joins what is in a form with someone else's save. `seen` is what the form began from.

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Theirs, unless it was changed here. */
export const merged = (seen, mine, theirs) => (same(mine, seen) ? theirs : mine);

/** A list with the additions and removals of both. */
export function mergedMembers(seen = [], mine = [], theirs = []) {
  const kept = theirs.filter((each) => mine.includes(each) || !seen.includes(each));
  return [...new Set([...kept, ...mine.filter((each) => !seen.includes(each))])];
}

export const CLASH_ADVICE = "The form now has their other changes too. Saving replaces only what you both changed.";
