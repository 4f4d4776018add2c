// A picture made of many buttons is one stop for Tab; the arrow keys move within it.

/** @type {Record<string, number[]>} */
const ARROW_STEPS = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
};

/** The keydown handler of the buttons' container. @param {KeyboardEvent} event */
export function moveByArrows(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const buttons = [.../** @type {Element} */ (event.currentTarget).querySelectorAll('button')];
  const step = ARROW_STEPS[event.key];
  let target;
  if (step) target = nearestButton(/** @type {Element} */ (event.target), buttons, step);
  else if (event.key === 'Home') target = buttons[0];
  else if (event.key === 'End') target = buttons[buttons.length - 1];
  else return;
  event.preventDefault();
  target?.focus();
}

/** @param {Element} origin @param {HTMLElement[]} buttons @param {number[]} step */
function nearestButton(origin, buttons, [stepX, stepY]) {
  const from = origin.getBoundingClientRect();
  let best;
  let shortest = Infinity;
  for (const button of buttons) {
    const to = button.getBoundingClientRect();
    const ahead = (to.left - from.left) * stepX + (to.top - from.top) * stepY;
    const inLine = stepX ? Math.abs(to.top - from.top) < 1
      : to.left < from.right - 1 && to.right > from.left + 1;
    if (inLine && ahead > 0 && ahead < shortest) [best, shortest] = [button, ahead];
  }
  return best;
}
