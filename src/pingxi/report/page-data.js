// The report's data, and its words. A view is {group, first, last}: null means all of them.

const EVERYTHING = { group: null, first: null, last: null };
const [ALL, SILENT, POSITIVE, NEUTRAL, NEGATIVE] = [0, 1, 2, 3, 4];
const TOTAL_OF = { positive: POSITIVE, neutral: NEUTRAL, negative: NEGATIVE };

function indexData() {
  const periods = data.periods.length + 1;
  data.cells = data.tags.map(() => []);
  let cell = 0;
  data.cell_steps.forEach((step, index) => {
    cell += step;
    const rest = Math.floor(cell / periods);
    data.cells[Math.floor(rest / data.groups.length)].push({
      group: rest % data.groups.length, period: (cell % periods) - 1, count: data.cell_counts[index],
    });
  });
  data.reviews = data.reviews.map(([sheet, row, date, group, ownGroup, period, stars, text, cut, marks]) => ({
    sheet, row, date, group, ownGroup, period, stars, text, cut,
    marks: marks.map(([polarity, finding, category, ...spans]) => (
      { polarity, spans, tags: [ALL, TOTAL_OF[polarity], finding, category] }
    )),
  }));
  data.reviewsOf = data.tags.map(() => []);
  for (const review of data.reviews) {
    const tags = review.marks.length ? review.marks.flatMap((mark) => mark.tags) : [ALL, SILENT];
    for (const tag of new Set(tags)) data.reviewsOf[tag]?.push(review);
  }
}

const holds = (view, { group, period }) =>
  (view.group === null || view.group === group) &&
  (view.first === null || (view.first <= period && period <= view.last));
const during = (view, first, last = first) => ({ ...view, first, last });
const count = (tag, view) =>
  data.cells[tag].reduce((sum, cell) => sum + (holds(view, cell) ? cell.count : 0), 0);
const share = (tag, view) => count(tag, view) / (count(ALL, view) || 1);
const isSmall = (view) => count(ALL, view) < data.small_sample;
const scopeOf = (group) => data.scopes[group === null ? 0 : group + 1];
const reviewsOf = (tag, view) => data.reviewsOf[tag].filter((review) => holds(view, review));

function byPeriod(tag, { group }) {
  const counts = data.periods.map(() => 0);
  for (const cell of data.cells[tag]) {
    if (cell.period >= 0 && (group === null || group === cell.group)) counts[cell.period] += cell.count;
  }
  return counts;
}

/** [tag, count] pairs, the commonest first. */
function ranked(kind, polarity, view) {
  const own = [...data.tags.keys()].filter((tag) => data.tags[tag].kind === kind && data.tags[tag].polarity === polarity);
  return own.map((tag) => [tag, count(tag, view)]).filter(([, reviews]) => reviews)
    .sort(([a, m], [b, n]) => n - m || data.tags[b].named - data.tags[a].named || (data.tags[a].name < data.tags[b].name ? -1 : 1));
}

const percent = (value) => (value > 0 && value < 0.0005 ? "<0.1%" : `${(100 * value).toFixed(1)}%`);

function nameOf(index) {
  const tag = data.tags[index];
  if (tag.kind === "total") return say(tag.name);
  if (tag.kind === "category") return say("categoryName", categoryName(tag.name));
  // 配送慢 reads well without its slash, but 真假假货 does not.
  const gap = /^[ -~]+$/.test(tag.name) ? ": " : /(.).*\/.*\1/u.test(tag.name) ? "：" : "";
  const name = (language === "en" && tag.english) || tag.name.replace("/", gap);
  return tag.named ? name : `“${name}”`;
}

function periodName(first, last = first) {
  const name = (period) => {
    const [year, month] = data.periods[period].split("-");
    return say(`${data.period}Name`, data.periods[period], year, Number(month), month);
  };
  if (first === last) return name(first);
  return last === data.periods.length - 1 ? say("since", name(first)) : say("between", name(first), name(last));
}

/** A long name keeps its start, and the part that tells it from the name most like it. */
function groupName(group) {
  const name = data.groups[group];
  if (!name) return say(name === null ? "others" : "blank");
  const letters = [...name];
  if (letters.length <= 30) return name;
  const forks = data.groups.filter((other) => other && other !== name).map((other) => {
    const theirs = [...other];
    const fork = letters.findIndex((letter, index) => letter !== theirs[index]);
    return fork < 0 ? letters.length - 1 : fork;
  });
  const isShown = (index) => index < 12 || index >= letters.length - 6 || forks.some((fork) => index >= fork - 2 && index < fork + 5);
  return letters.map((letter, index) => (isShown(index) ? letter : isShown(index - 1) ? "…" : "")).join("");
}

const viewName = ({ group, first, last }) =>
  [group !== null && groupName(group), first !== null && periodName(first, last)].filter(Boolean).join(" · ");
