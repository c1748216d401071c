"use strict";

// Text from the test or the child only ever goes into `textContent`.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const steps = data.steps.map(([call, place, seconds, outcome, waited, note]) => {
  return { call, place, seconds, outcome, waited, note };
});
// The first screen is the one before the first step. One that could not be drawn is null.
const screens = data.screens.map((screen) => {
  const [cols, height, cursorCol, cursorRow, rows] = screen ?? [];
  return screen && { cols, height, cursorCol, cursorRow, rows };
});
const failure = steps.findLastIndex((step) => step.outcome);
let current = failure < 0 ? steps.length - 1 : failure;

function element(tag, text, className) {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// A row's cells, by column. The second half of a wide character is a hole.
function cellsOf(screen, row) {
  const cells = [];
  let col = 0;
  for (const [style, width, texts] of data.rows[screen.rows[row] ?? 0]) {
    for (const text of texts) {
      cells[col] = { text, style: data.styles[style], width };
      col += width;
    }
  }
  cells.length = col;
  return cells;
}

function span(col, width, text, className) {
  const box = element("span", text, className);
  box.style.setProperty("--col", col);
  box.style.setProperty("--span", width);
  return box;
}

// Fonts disagree on the width of anything but ASCII, so each other character is placed by itself.
function drawText(line, cells) {
  let run;
  const runs = [];
  cells.forEach(({ text, style, width }, col) => {
    const isAscii = width === 1 && /^[ -~]$/.test(text);
    if (isAscii && run?.isAscii && run.style === style) {
      run.text += text;
      run.width += 1;
    } else {
      runs.push((run = { col, width, text, style, isAscii }));
    }
  });
  for (const { col, width, text, style, isAscii } of runs) {
    const [color, background, classes] = style;
    const box = span(col, width, text, (isAscii ? "" : "placed") + classes);
    Object.assign(box.style, { color, background });
    line.append(box);
  }
}

function drawChanges(line, cells, earlier) {
  const look = (cell) => `${cell?.text ?? " "} ${cell?.style ?? [data.ink, data.paper, ""]}`;
  const differs = (col) => look(cells[col]) !== look(earlier[col]);
  const isChanged = (col) => differs(col) || (cells[col - 1]?.width === 2 && differs(col - 1));
  const end = Math.max(cells.length, earlier.length);
  for (let col = 0; col < end; col++) {
    const start = col;
    while (col < end && isChanged(col)) col++;
    if (col > start) line.append(span(start, col - start, "", "changed"));
  }
}

function drawScreen(screen, earlier) {
  const lines = Array.from({ length: screen.height }, (_, row) => {
    const line = element("div", "", "");
    const cells = cellsOf(screen, row);
    drawText(line, cells);
    if (earlier) drawChanges(line, cells, cellsOf(earlier, row).slice(0, screen.cols));
    return line;
  });
  if (screen.cursorRow !== null) lines[screen.cursorRow].append(span(screen.cursorCol, 1, "", "cursor"));
  byId("screen").style.setProperty("--cols", screen.cols);
  byId("screen").replaceChildren(...lines);
}

function duration(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(2)} s`;
  return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

function say(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

function show(index) {
  const items = byId("steps").children;
  items[current].ariaSelected = false;
  current = Math.max(0, Math.min(index, steps.length - 1));
  items[current].ariaSelected = true;
  items[current].scrollIntoView({ block: "nearest" });

  const [step, screen] = [steps[current], screens[current + 1]];
  const call = [step.call, [step.outcome, step.note].filter(Boolean).join(", and ")].filter(Boolean).join(": ");
  say("caption", `${data.missing + current + 1}. ${call}`);
  byId("caption").className = step.outcome && "failed";
  say("note", screen ? "" : "This screen is not kept: there was too much output, or it is too large.");
  byId("frame").hidden = !screen;
  if (screen) drawScreen(screen, screens[current]);
  const report = current === failure || failure < 0 ? data.report : "";
  // A tall screen pushes the report out of sight, so its first paragraph stands above as well.
  say("headline", report && (data.panic || report.split("\n\n")[0]));
  say("report", report);
}

document.title = data.test;
say("test", data.test);
say("missing", data.missing ? `${data.missing} earlier steps are missing.` : "");
Object.assign(byId("screen").style, { color: data.ink, background: data.paper });
steps.forEach(({ call, place, seconds, outcome, waited, note }, index) => {
  const item = element("li", "", outcome && "failed");
  const wait = waited !== null && `waited ${duration(waited)}`;
  const facts = [place, `${seconds.toFixed(3)} s`, wait].filter(Boolean).join(" · ");
  const result = outcome || note;
  item.role = "option";
  item.append(element("code", call, ""), element("small", facts, ""));
  if (result) item.append(element("small", result, ""));
  item.onclick = () => show(index);
  byId("steps").append(item);
});

addEventListener("keydown", (event) => {
  const moves = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, Home: -Infinity, End: Infinity };
  if (event.key in moves && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    show(current + moves[event.key]);
  }
});
show(current);
