// Notes the time between frames in `window.gaps`.
(() => {
  window.gaps = [];
  let before = performance.now();
  const note = () => {
    const now = performance.now();
    window.gaps.push(now - before);
    before = now;
    requestAnimationFrame(note);
  };
  requestAnimationFrame(note);
})();
