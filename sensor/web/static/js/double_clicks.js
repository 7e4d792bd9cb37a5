// The first click of a double click may remove a row or open a dialog. The second must not press what is there then.

let first = null;

addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("button, a, dialog");
    if (event.detail <= 1) first = control;
    if (control === first) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
