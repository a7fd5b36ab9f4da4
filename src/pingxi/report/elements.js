// What the report shares with the page of `pingxi serve`: its data, its labels, and elements.
"use strict";

let data;
let language = document.documentElement.lang;

const byId = (id) => document.getElementById(id);
const fill = (parent, ...children) =>
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child));
const number = (value) => value.toLocaleString("en");
const note = (text) => make("p.note", text);

async function unpack() {
  const bytes = Uint8Array.from(atob(byId("data").text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  data = await new Response(stream).json();
}

function say(label, ...values) {
  return data.labels[language][label].replace(/\{(\d)\}/g, (_, index) => values[index]);
}

function categoryName(name) {
  const names = data.labels[language].categoryNames;
  return Object.hasOwn(names, name) ? names[name] : name;
}

/** Fills in the labels of the page, and then draws the rest, now and at each change of language. */
function inEitherLanguage(draw) {
  function show() {
    document.documentElement.lang = language;
    for (const element of document.querySelectorAll("[data-label]")) fill(element, say(element.dataset.label));
    draw();
  }
  byId("language").onclick = () => {
    language = language === "zh" ? "en" : "zh";
    show();
  };
  show();
  document.body.dataset.ready = "";
}

/** make("button.link", {onclick}, ...children). Strings become text, never markup. */
function make(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  fill(element, children);
  return element;
}

const table = (selector, titles, rows) => make(`table${selector}`,
  make("thead", make("tr", titles.map((title) => make("th", { scope: "col" }, title)))), make("tbody", rows));

/**
 * A review with its opinions marked, each apart from its neighbours. An opinion's `spans` are the
 * start and end of its target and of its expression, in code points.
 */
function markedText(text, opinions) {
  const letters = [...text];
  const owners = letters.map(() => null);
  for (const [role, at] of [[".target", 0], ["", 2]]) {
    for (const { polarity, spans } of opinions) owners.fill({ selector: `mark${role}.${polarity}` }, spans[at], spans[at + 1]);
  }
  const runs = [];
  letters.forEach((letter, index) => {
    if (!index || owners[index] !== owners[index - 1]) runs.push({ owner: owners[index], words: "" });
    runs.at(-1).words += letter;
  });
  return make("blockquote", runs.map(({ owner, words }) => (owner ? make(owner.selector, words) : words)));
}
