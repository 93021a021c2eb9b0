// A notebook's slider: a control above the image, which swaps in frames that are already drawn.
(figure, { label, names, frames, start, switch: isSwitch, play }) => {
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  const controls = add(figure, "div", { role: "group", ariaLabel: label });
  controls.style.cssText = "display:flex;flex-wrap:wrap;gap:1em;align-items:center;margin:0 0 .5em";
  // JupyterLab would take the arrow keys, and hand the focus to the cell.
  controls.dataset.lmSuppressShortcuts = "true";
  for (const kind of ["focusin", "mousedown"]) {
    controls.addEventListener(kind, (event) => event.stopPropagation());
  }
  figure.prepend(controls);
  const show = (index) => {
    figure.querySelector("img").src = `data:image/png;base64,${frames[index]}`;
  };

  if (isSwitch) {
    const name = `switch-${Math.random()}`;
    names.forEach((text, index) => {
      const choice = add(controls, "label");
      const checked = index === start;
      add(choice, "input", { type: "radio", name, checked, onchange: () => show(index) });
      choice.append(` ${text}`);
    });
    return;
  }
  const last = names.length - 1;
  const range = add(controls, "input", { type: "range", max: last, value: start, ariaLabel: label });
  const button = play && add(controls, "button", { textContent: "Play" });
  const reading = add(controls, "output", { value: names[start] });
  let timer = null;
  const move = () => {
    reading.value = range.ariaValueText = names[range.value];
    show(range.value);
  };
  const stop = () => {
    timer = clearInterval(timer);
    if (button) button.textContent = "Play";
  };
  range.oninput = () => {
    stop();
    move();
  };
  if (!button) return;
  button.onclick = () => {
    if (timer) return stop();
    button.textContent = "Pause";
    timer = setInterval(() => {
      range.value = (+range.value + 1) % (last + 1);
      move();
      if (+range.value === last) stop();
    }, 350);
  };
}
