// Draws a timeline when its <details> opens. Text from a run enters the page only as text nodes.
"use strict";

const LANES = ["scenario", "controller", "cluster", "mocks"];
const FILTERS = { read: "reads", log: "log lines", watch: "watch events" };
// Rows are made a chunk at a time, as they near the view, so a long run costs no more than a short one.
const CHUNK = 100;
const ROW_HEIGHT = 22;
const LONG_TEXT = 70;

const timelines = JSON.parse(document.getElementById("timelines").textContent);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function clock(seconds) {
  if (seconds < 100) return `${seconds.toFixed(3)}s`;
  const two = (n) => String(Math.floor(n)).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
}

function diffTable(differences) {
  const onlyAdds = differences.every(({ want }) => !want);
  const titles = onlyAdds ? ["new field", "value"] : ["field", "before", "after"];
  const table = element("table", "diff", element("tr", "", ...titles.map((title) => element("th", "", title))));
  for (const { path, want, got } of differences) {
    const before = onlyAdds ? [] : [element("td", want && "old", want)];
    table.append(element("tr", "", element("td", "", path), ...before, element("td", got && "new", got)));
  }
  return table;
}

function row(event, { offending, named }) {
  const opens = event.diff || event.detail || event.text.length > LONG_TEXT;
  const line = element(opens ? "summary" : "div", "line", element("time", "", clock(event.at)));
  if (offending) line.append(element("span", "badge", "finding"));
  if (event.fault || event.kind === "fault") line.append(element("span", "badge", event.fault || "fault"));
  line.append(element("span", "text", named && event.controller ? `${event.controller}: ${event.text}` : event.text));

  const made = element(opens ? "details" : "div", `event ${event.lane} ${event.kind}`, line);
  made.classList.toggle("failed", Boolean(event.failed));
  made.classList.toggle("faulted", Boolean(event.fault));
  made.classList.toggle("offending", offending);
  const fill = () => {
    if (made.children.length > 1 || !(event.diff || event.detail)) return;
    made.append(element("div", "opened", event.diff ? diffTable(event.diff) : element("pre", "", event.detail)));
  };
  made.addEventListener("toggle", fill);
  if (offending && opens) {
    fill();
    made.open = true;
  }
  return made;
}

function tree(nodes = []) {
  const made = element("div", "tree");
  for (const { depth, object, state } of nodes) {
    const branch = element("span", "muted", depth ? `${"  ".repeat(depth - 1)}└ ` : "");
    made.append(element("div", "", branch, object, element("em", "", state ? ` ${state}` : "")));
  }
  return made;
}

// steps groups the indexes of the events that pass a filter under the step that they follow.
function steps(events, shown) {
  const groups = [];
  events.forEach((event, index) => {
    if (event.kind === "step" || index === 0) groups.push({ first: index, indexes: [] });
    else if (shown(event, index)) groups.at(-1).indexes.push(index);
  });
  return groups;
}

class Timeline {
  constructor({ events, offending }, focus) {
    this.events = events;
    this.offending = new Set(offending);
    this.focus = focus >= 0 ? focus : offending[0];
    this.named = new Set(events.map((event) => event.controller).filter(Boolean)).size > 1;
    this.hidden = new Set(["watch"]);
    this.view = element("div", "timeline");
    this.view.tabIndex = 0;
    // The chunks that are yet to be filled, with the indexes of their events.
    this.waiting = new Map();
    this.observer = new IntersectionObserver(
      (entries) => entries.forEach((entry) => entry.isIntersecting && this.fill(entry.target)),
      { root: this.view, rootMargin: "600px" },
    );
  }

  toolbar() {
    const bar = element("div", "toolbar");
    for (const [kind, label] of Object.entries(FILTERS)) {
      const box = Object.assign(element("input", ""), { type: "checkbox", name: kind, checked: !this.hidden.has(kind) });
      box.addEventListener("change", () => {
        if (box.checked) this.hidden.delete(kind);
        else this.hidden.add(kind);
        this.draw();
      });
      bar.append(element("label", "", box, label));
    }
    if (this.focus !== undefined) {
      const button = element("button", "", "Go to the finding");
      button.addEventListener("click", () => this.reveal());
      bar.append(button);
    }
    return bar;
  }

  draw() {
    this.observer.disconnect();
    this.waiting.clear();
    const titles = element("div", "", ...LANES.map((lane) => element("span", lane, lane)));
    this.view.replaceChildren(element("div", "lanes", titles, element("div", "", "ownership after the step")));
    const shown = (event, index) => !this.hidden.has(event.kind) || event.fault || this.offending.has(index);
    for (const { first, indexes } of steps(this.events, shown)) {
      const step = this.events[first];
      const title = element("h4", "", step.text);
      title.dataset.event = first;
      if (this.offending.has(first)) {
        title.className = "offending";
        title.prepend(element("span", "badge", "finding"), " ");
      }
      const rows = element("div", "rows", ...LANES.map((lane) => element("i", `rail ${lane}`)));
      for (let start = 0; start < indexes.length; start += CHUNK) {
        const chunk = rows.appendChild(element("div", ""));
        this.waiting.set(chunk, indexes.slice(start, start + CHUNK));
        chunk.style.height = `${this.waiting.get(chunk).length * ROW_HEIGHT}px`;
        this.observer.observe(chunk);
      }
      this.view.append(element("section", "step", title, rows, element("aside", "", tree(step.owners))));
    }
    this.reveal();
  }

  fill(chunk) {
    for (const index of this.waiting.get(chunk) ?? []) {
      const made = row(this.events[index], { offending: this.offending.has(index), named: this.named });
      made.dataset.event = index;
      chunk.append(made);
    }
    chunk.style.height = "";
    this.waiting.delete(chunk);
    this.observer.unobserve(chunk);
  }

  reveal() {
    for (const [chunk, indexes] of this.waiting) {
      if (indexes.includes(this.focus)) this.fill(chunk);
    }
    const target = this.view.querySelector(`[data-event="${this.focus}"]`);
    if (target) {
      this.view.scrollTop += target.getBoundingClientRect().top - this.view.getBoundingClientRect().top - this.view.clientHeight * 0.55;
    }
  }
}

for (const details of document.querySelectorAll("details[data-timeline]")) {
  const open = () => {
    if (!details.open || details.querySelector(".timeline")) return;
    const timeline = new Timeline(timelines[details.dataset.timeline], Number(details.dataset.focus));
    details.append(timeline.toolbar(), timeline.view);
    timeline.draw();
  };
  details.addEventListener("toggle", open);
  open();
}
