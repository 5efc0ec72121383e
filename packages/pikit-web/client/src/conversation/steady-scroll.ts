// The scroller is reversed, so whatever grows pushes the rest up. That suits a reader who is at the end, and no other.
// Browsers' own anchoring loses its place when a streamed reply is replaced by its entry.

const AT_END = 8;

/** Keeps the run of messages that is being read where it is. Returns how to stop. */
export function steady(scroller: HTMLElement) {
  const column = scroller.firstElementChild as HTMLElement;
  let anchor: Element | undefined;
  let distance = 0;
  let unfoldedAt = 0;
  // Until it has been drawn, however long a slow device takes.
  let toggled = false;
  const fromEnd = (element: Element) => column.getBoundingClientRect().bottom - element.getBoundingClientRect().top;

  function mark() {
    const { top } = scroller.getBoundingClientRect();
    const runs = [...column.querySelectorAll(".run")];
    anchor = runs.findLast((each) => each.getBoundingClientRect().top <= top) ?? runs[0];
    distance = anchor ? fromEnd(anchor) : 0;
  }

  function correct() {
    const reading = scroller.scrollTop < -AT_END || toggled || Date.now() - unfoldedAt < 500;
    const growth = anchor?.isConnected ? fromEnd(anchor) - distance : 0;
    if (reading && Math.abs(growth) >= 1) scroller.scrollTop -= growth;
    if (Math.abs(growth) >= 1) toggled = false;
    mark();
  }

  const observer = new ResizeObserver(correct);
  observer.observe(column);
  scroller.addEventListener("scroll", correct);
  scroller.addEventListener("click", ({ target }) => {
    if ((target as Element).closest(".fold")) unfoldedAt = Date.now();
    toggled = Boolean((target as Element).closest(".fold > .summary"));
  });
  return () => observer.disconnect();
}
