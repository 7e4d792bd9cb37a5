// Work that is not saved, on any page. The browser asks before it would be lost.

const sources = new Map();
let isGivenUp = false;

const unsaved = () => [...sources].filter(([, hasWork]) => hasWork()).map(([page]) => page);

/** `page` is named as in the menu. */
export const guardWork = (page, hasWork) => sources.set(page, hasWork);

/** Runs `leave`, which ends with the page, unless the user would rather stay with unsaved work. */
export async function leaveIfSure(question, leave) {
  const pages = unsaved();
  if (pages.length && !confirm(`There are unsaved changes under ${pages.join(", ")}. ${question}`)) return;
  isGivenUp = true;
  try {
    await leave();
  } catch (error) {
    isGivenUp = false;
    throw error;
  }
}

addEventListener("beforeunload", (event) => !isGivenUp && unsaved().length && event.preventDefault());
