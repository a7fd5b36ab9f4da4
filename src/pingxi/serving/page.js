// `upload` is the latest file, and `run` its latest report. An answer about an earlier one is dropped.

const DOWNLOADS = ["report.xlsx", "report.html"];
const LISTS = ["by", "date", "stars"];
const POLL_MILLISECONDS = 300;
const state = { upload: null, run: null, problem: null, answer: null };

/** Gives the server's answer, or throws {problem}, which names a label. */
async function ask(method, path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  let response;
  try {
    response = await fetch(path, { method, headers, cache: "no-store", body: isJson ? JSON.stringify(body) : body });
  } catch {
    throw { problem: "unreachable" };
  }
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const problem = response.status === 413 ? "tooLarge" : answer.error;
  throw { problem: Object.hasOwn(data.labels.zh, problem) ? problem : "failed" };
}

/** Does some work for the present upload and run, and shows how it ended. */
async function attempt(work) {
  const { upload, run } = state;
  const isCurrent = () => state.upload === upload && state.run === run;
  state.problem = null;
  drawProgress();
  try {
    await work(isCurrent);
  } catch (problem) {
    if (isCurrent()) state.problem = problem.problem ? problem : { problem: "failed" };
  }
  if (isCurrent()) drawProgress();
}

function forget() {
  if (state.upload?.path) fetch(state.upload.path, { method: "DELETE", keepalive: true }).catch(() => {});
}

function receive(file) {
  forget();
  const upload = { name: file.name };
  Object.assign(state, { upload, run: { stage: "uploading", files: [] } });
  fill(byId("name"), file.name);
  byId("choices").hidden = byId("encoding").parentElement.hidden = true;
  byId("encoding").value = "";
  attempt(async (isCurrent) => {
    if (file.size > data.max_bytes) throw { problem: "tooLarge" };
    const { key } = await ask("PUT", `uploads?name=${encodeURIComponent(file.name)}`, file);
    upload.path = `uploads/${key}`;
    await (isCurrent() ? look([]) : ask("DELETE", upload.path));
  });
}

function look(columns) {
  state.run = { stage: "reading", files: [] };
  return attempt(async (isCurrent) => {
    const found = await ask("POST", `${state.upload.path}/columns`, { columns, encoding: byId("encoding").value });
    if (!isCurrent()) return;
    state.run.stage = "done";
    drawChoices(found);
    if (found.problem) throw found;
  });
}

function drawChoices(found) {
  const isGuessed = (name) => found.columns.includes(name);
  const boxes = found.header.map((name, index) => [isGuessed(name), make("label",
    make("input", { type: "checkbox", value: name, checked: isGuessed(name) }),
    make("b", name), make("span.note", (found.examples[index] ?? []).join("｜")))]);
  fill(byId("columns"), boxes.sort(([a], [b]) => b - a).map(([, box]) => box));
  for (const id of LISTS) {
    const none = new Option(say("noColumnChosen"), "");
    none.dataset.label = "noColumnChosen";
    fill(byId(id), none, found.header.map((name) => new Option(name, name, false, name === found[id])));
  }
  if (found.problem) byId("encoding").parentElement.hidden = false;
  byId("choices").hidden = !found.header.length;
  state.upload.hasLists = found.columns.length > 0;
}

const chosenColumns = () => [...byId("columns").querySelectorAll(":checked")].map((box) => box.value);

function start() {
  const run = (state.run = { stage: "waiting", files: [] });
  const choices = Object.fromEntries([...LISTS, "encoding"].map((id) => [id, byId(id).value]));
  attempt(async (isCurrent) => {
    const columns = chosenColumns();
    if (!columns.length) throw { problem: "noColumn" };
    const path = `${state.upload.path}/run`;
    let status = await ask("POST", path, { ...choices, columns, language });
    while (isCurrent()) {
      Object.assign(run, status);
      if (run.problem) throw run;
      if (run.stage === "done") return;
      drawProgress();
      await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
      status = await ask("GET", path);
    }
  });
}

function drawProgress() {
  const { upload, run, problem } = state;
  const { stage = "done", done, total, files = [] } = run ?? {};
  fill(byId("problem"), problem && say(problem.problem, problem.line));
  byId("working").hidden = Boolean(problem) || stage === "done";
  const [meter, words] = byId("working").children;
  if (stage === "analysing") Object.assign(meter, { max: total, value: done });
  else meter.removeAttribute("value");
  if (!byId("working").hidden) fill(words, say(stage, number(done ?? 0), number(total ?? 0)));

  byId("results").hidden = !files.length;
  const hasReport = files.includes("report.html");
  const address = (name) => `${upload.path}/run/${name}`;
  fill(byId("downloads"), (hasReport ? DOWNLOADS : files).map((name) => make("a.plain",
    files.includes(name) ? { href: address(name), download: `${upload.name.replace(/\.\w+$/, "")}-${name}` } : {},
    say(name))));
  if (!hasReport) {
    fill(byId("report"));
  } else if (!byId("report").firstChild) {
    fill(byId("report"), make("iframe", { title: say("results"), sandbox: "allow-scripts", src: address("report.html") }));
    byId("results").scrollIntoView({ behavior: "smooth" });
  }
}

async function analyse() {
  const text = byId("review").value;
  try {
    state.answer = { text, found: await ask("POST", "extract", { inputs: text }) };
  } catch ({ problem }) {
    state.answer = { problem: problem === "tooLarge" ? "tooLong" : problem };
  }
  drawAnswer();
}

function drawAnswer() {
  if (!state.answer) return;
  const { text, found, problem } = state.answer;
  const polarityName = (polarity) => data.labels[language].polarityNames[polarity] ?? polarity;
  if (problem || !found || found.length === 0) return fill(byId("answer"), make("p", say(problem ?? "noOpinion")));
  if (data.field !== "opinions") return fill(byId("answer"), make("p", found.label ? polarityName(found.label) : found.join("、")));
  const marks = found.map(({ target, expression, polarity }) => (
    { polarity: polarity ?? "neutral", spans: [target, expression].flatMap((span) => [span?.start ?? 0, span?.end ?? 0]) }
  ));
  const rows = found.map(({ target, expression, polarity, category, point }, index) => make(`tr.${marks[index].polarity}`,
    make("td", target ? make("mark.target", target.text) : make("span.note", say("implicit"))),
    make("td", expression && make("mark", expression.text)),
    make("td.toned", polarity && polarityName(polarity)),
    make("td", point ?? (category && say("categoryName", categoryName(category))))));
  const titles = ["target", "expression", "polarity", "point"].map((label) => say(label));
  return fill(byId("answer"), markedText(text, marks), table("", titles, rows));
}

unpack().then(() => {
  byId("upload").onchange = ({ target }) => {
    if (target.files.length) receive(target.files[0]);
    target.value = ""; // or choosing the same file again, mended, would do nothing
  };
  byId("encoding").onchange = () => look([]);
  // Dates and stars can be found only once the review column is known.
  byId("columns").onchange = () => state.upload.hasLists || look(chosenColumns());
  for (const [id, act] of [["choices", start], ["typed", analyse]]) {
    byId(id).onsubmit = (event) => {
      event.preventDefault();
      act();
    };
  }
  addEventListener("pagehide", forget);
  inEitherLanguage(() => {
    drawProgress();
    drawAnswer();
  });
});
