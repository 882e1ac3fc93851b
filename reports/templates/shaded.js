// A shaded text: pointing by mouse, touch or keys, and the attention matrix.
const SHOWN = 40, MARGIN = 56;  // sentences in view of the matrix; pixels for its numbers
const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);

for (const article of document.querySelectorAll("article")) {
  const sentences = [...article.querySelectorAll(".s")], n = sentences.length;
  const status = article.querySelector(".status") ?? document.querySelector(".status");
  const figure = article.querySelector("figure"), canvas = article.querySelector("canvas");
  const rows = figure ? JSON.parse(figure.dataset.attention) : [];
  const weight = (i, j) => (j >= rows[i][0] && rows[i][1 + j - rows[i][0]]) || 0;
  const size = Math.min(rows.length, SHOWN);
  const cell = canvas && (canvas.width - MARGIN - 4) / size;
  let current = -1, first = 0, lit = [];

  function draw() {
    const pen = canvas.getContext("2d"), at = (i) => MARGIN + (i - first) * cell;
    const view = Array.from({length: size}, (_, i) => first + i);
    const most = Math.max(1e-9, ...view.flatMap((i) => view.map((j) => weight(i, j))));
    const step = size > 15 ? 5 : 1, hue = colour("--attention"), ink = colour("--faint");
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.font = "22px system-ui, sans-serif";
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    for (const i of view) {
      for (const j of view) {
        pen.fillStyle = `rgb(${hue} / ${Math.sqrt(weight(i, j) / most)})`;
        pen.fillRect(at(j), at(i), cell - 1, cell - 1);
      }
      pen.fillStyle = ink;
      if (i === 0 || (i + 1) % step === 0) {
        pen.fillText(i + 1, at(i) + cell / 2, MARGIN / 2);
        pen.fillText(i + 1, MARGIN / 2, at(i) + cell / 2, MARGIN - 4);
      }
    }
    pen.strokeStyle = colour("--ink");
    pen.lineWidth = 3;
    if (current >= 0) pen.strokeRect(at(current), MARGIN, cell, size * cell);
  }

  function clear() {
    for (const each of lit) each.classList.remove("attends", "current");
    lit = [];
  }

  function point(j, scrollsMatrix = true) {
    const sentence = sentences[j], score = sentence.dataset.score;
    clear();
    sentences[Math.max(current, 0)].tabIndex = -1;
    sentence.tabIndex = 0;  // one stop for Tab in each text, however long
    sentence.classList.add("current");
    current = j;
    const others = rows.map((_, i) => [weight(i, j), i]).filter(([share]) => share > 0);
    others.sort((a, b) => b[0] - a[0]);
    for (const [share, i] of others) {
      sentences[i].classList.add("attends");
      sentences[i].style.setProperty("--share", share / others[0][0]);
    }
    lit = [sentence, ...others.map(([, i]) => sentences[i])];
    const top = others.slice(0, 3).map(([share, i]) => `${i + 1} (${(100 * share).toFixed(0)}%)`);
    status.textContent = `Sentence ${j + 1} of ${n}: `
      + (score ? `score ${score}` : "not a candidate")
      + (sentence.matches(".pick") ? ", in the summary." : ".")
      + (top.length ? ` Attended to most by ${top.join(", ")}.` : "");
    if (scrollsMatrix) first = Math.max(0, Math.min(rows.length - size, j - (size >> 1)));
    if (canvas) draw();
  }

  sentences.forEach((sentence, j) => {
    sentence.tabIndex = j ? -1 : 0;
    // Not pointerenter, which also fires when the keys scroll the text under a resting mouse.
    for (const type of ["mousemove", "click", "focus"]) {
      sentence.addEventListener(type, () => lit[0] === sentence || point(j));
    }
    sentence.addEventListener("keydown", (event) => {
      const moves = {ArrowRight: j + 1, ArrowDown: j + 1, ArrowLeft: j - 1, ArrowUp: j - 1};
      const next = sentences[{...moves, Home: 0, End: n - 1}[event.key]];
      if (!next || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      next.focus();
    });
  });
  // Each of these brings back the shading by score.
  document.addEventListener("mousemove", (event) => event.target.closest?.(".reading") || clear());
  document.addEventListener("click", (event) => event.target.closest(".s, canvas, a") || clear());
  document.addEventListener("keydown", (event) => event.key === "Escape" && clear());
  if (canvas) {
    for (const type of ["mousemove", "click"]) {
      canvas.addEventListener(type, (event) => {
        const x = event.offsetX * canvas.width / canvas.clientWidth;
        const column = Math.floor((x - MARGIN) / cell);
        if (column >= 0 && column < size) point(first + column, false);
      });
    }
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
    draw();
  }
}
