// From a number to the reviews behind it, and the pieces that the page and that dialog share.

const REVIEWS_AT_ONCE = 20;
const bar = (part) => make("span.track", make("i", { style: `width: ${100 * Math.min(part, 1)}%` }));
const toneOf = (tag) => data.tags[tag].polarity || "neutral";
const opener = (selector, tag, view, ...children) =>
  make(`button${selector}`, { onclick: () => openReviews(tag, view) }, ...children);

/** One stop for Tab, and arrow keys within. */
function withArrowKeys(parent, columns = 1) {
  const buttons = [...parent.querySelectorAll("button")];
  const rest = (chosen) => buttons.forEach((button) => { button.tabIndex = button === chosen ? 0 : -1; });
  rest(buttons[0]);
  parent.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const next = buttons[buttons.indexOf(event.target) + step];
    if (!next) return;
    event.preventDefault();
    rest(next);
    next.focus();
  };
  return parent;
}

/** Each period's share and bar height. Periods with few reviews do not set the scale. */
function trendOf(tag, view) {
  const [hits, totals] = [tag, ALL].map((one) => byPeriod(one, view));
  const points = totals.map((total, period) => (
    { period, total, hits: hits[period], share: hits[period] / (total || 1), small: total < data.small_sample }
  ));
  const highest = (some) => Math.max(0, ...some.map((point) => point.share));
  const top = highest(points.filter((point) => !point.small)) || highest(points) || 1;
  return points.map((point) => ({ ...point, style: `height: ${100 * Math.min(point.share / top, 1)}%` }));
}

function trendChart(tag, view) {
  const points = trendOf(tag, view);
  const changes = scopeOf(view.group).changes.filter((change) => change.row === tag);
  const every = Math.ceil(points.length / (innerWidth < 600 && points.length < 20 ? 5 : 12));
  const [peak] = [...points].sort((a, b) => a.small - b.small || b.share - a.share);
  const columns = points.map(({ period, total, hits, share: part, small, style }) => {
    const start = data.periods[period];
    const short = { year: start.slice(0, 4), month: start.slice(0, 7) }[data.period] ?? start.slice(5);
    const when = (points.length - 1 - period) % every === 0 && make("span.when", short);
    if (!total) return make("div", { title: `${periodName(period)}: ${say("noReviews")}` }, when);
    const value = make("span.value", percent(part));
    const column = opener(small ? ".small" : "", tag, during(view, period), make("i", { style }, value), when);
    column.title = column.ariaLabel = `${periodName(period)}: ${say("ofReviews", number(hits), number(total), percent(part))}`;
    column.classList.toggle("changed", changes.some(({ first, last }) => first <= period && period <= last));
    column.classList.toggle("peak", period === peak.period);
    column.classList.toggle("chosen", view.first !== null && holds(view, { group: view.group, period }));
    return column;
  });
  const isDense = points.length > (innerWidth < 600 ? 7 : 15);
  return make("div.scroll.latest", withArrowKeys(make(`div.chart.${toneOf(tag)}.${isDense ? "dense" : ""}`, columns)));
}

/** The commonest words in which the reviews at hand say a thing. */
function phrasesOf(tag, view) {
  const counts = new Map();
  for (const review of reviewsOf(tag, view).slice(0, 300)) {
    const { spans } = review.marks.find((mark) => mark.tags.includes(tag));
    const letters = [...review.text];
    const [target, expression] = [0, 2].map((at) => letters.slice(spans[at], spans[at + 1]).join(""));
    const phrase = target + (/\w$/.test(target) && /^\w/.test(expression) ? " " : "") + expression;
    counts.set(phrase, (counts.get(phrase) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).slice(0, 4).map(([phrase]) => phrase).join("、");
}

function quote(review, tag) {
  const facts = [
    review.sheet,
    say("rowNumber", review.row),
    review.date,
    data.by && (review.ownGroup || data.groups[review.group] || say("blank")),
    review.stars && say("starCount", review.stars),
    review.cut && say("cut", number(review.cut)),
  ];
  const marks = review.marks.filter((mark) => mark.tags.includes(tag));
  return [markedText(review.text, marks), note(facts.filter(Boolean).join(" · "))];
}

/** `high` is how many of the reviews have high stars, when only those are wanted. */
function openReviews(tag, view, high = null) {
  const total = high ?? count(tag, view);
  const reviews = reviewsOf(tag, view).filter((review) => high === null || review.stars >= data.high_stars);
  const { kind, name, polarity } = data.tags[tag];
  const title = [
    nameOf(tag),
    language === "en" && data.tags[tag].english && name,
    kind === "category" && say(polarity),
    high !== null && say("highStars"),
    viewName(view),
  ];
  const list = make("ol");
  const more = make("button.plain.more", { onclick: showMore }, say("more"));
  function showMore() {
    const next = reviews.slice(list.children.length, list.children.length + REVIEWS_AT_ONCE);
    list.append(...next.map((review) => make("li", quote(review, tag))));
    more.hidden = list.children.length === reviews.length;
  }
  showMore();
  fill(byId("opened"), title.filter(Boolean).join(" · "));
  fill(
    byId("behind"),
    make("p", say("ofReviews", number(total), number(count(ALL, view)), percent(total / (count(ALL, view) || 1)))),
    reviews.length < total && make("p.note.sample", say(reviews.length ? "sample" : "noSample", number(reviews.length))),
    data.periods.length > 1 && tag !== ALL && high === null && trendChart(tag, view),
    list,
    more,
  );
  const dialog = document.querySelector("dialog");
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  byId("close").focus();
}
