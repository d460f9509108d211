// Milliseconds from a click on "End turn" until the frame that shows the next turn has been drawn.
async () => {
  const started = performance.now();
  const shown = new Promise((changed) =>
    new MutationObserver(changed).observe(document.body, { attributeFilter: ["data-revision"] }),
  );
  document.getElementById("end-turn").click();
  await shown;
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return performance.now() - started;
}
