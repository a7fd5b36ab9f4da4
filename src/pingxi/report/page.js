// The sections of the page. Each gives its content for a view, or nothing if it has none.

const [FIRST_FINDINGS, MORE_FINDINGS, FIRST_NEWS, HEAT_COLUMNS] = [12, 30, 5, 8];
const state = { view: EVERYTHING, trend: null, unfolded: new Set() };

const heading = (label, ...values) => [make("h2", say(label, ...values)), note(say(`${label}Note`, ...values))];
const rowName = (...children) => make("th", { scope: "row" }, ...children);

/** The first few items, and a button for the rest. */
function folded(id, items, few, show) {
  const isOpen = state.unfolded.has(id);
  const toggle = () => {
    state.unfolded[isOpen ? "delete" : "add"](id);
    draw();
    byId(id).querySelector(".more").focus();
  };
  const button = make("button.plain.more", { onclick: toggle }, say(isOpen ? "fewer" : "more"));
  return [show(isOpen ? items : items.slice(0, few)), items.length > few && button];
}

function totals(view) {
  const tile = (tag, large, small) =>
    opener(`.tile.${data.tags[tag].polarity}`, tag, view, nameOf(tag), make("b", large), make("span.note", small));
  const mean = view.first === null && scopeOf(view.group).stars.find(([tag]) => tag === ALL)?.[1];
  const remarks = [
    data.duplicates && say("duplicatesNote", number(data.duplicates)),
    data.default_texts && say("defaultTextsNote", number(data.default_texts)),
    isSmall(view) && say("smallNote"),
  ].filter(Boolean);
  return [
    make("div.tiles", tile(ALL, number(count(ALL, view)), mean ? say("meanOf", mean.toFixed(2)) : ""),
      [NEGATIVE, POSITIVE, SILENT].map((tag) => tile(tag, percent(share(tag, view)), say("reviewCount", number(count(tag, view)))))),
    remarks.length > 0 && note(remarks.join(" ")),
  ];
}

function news(id, items, nothing) {
  return items.length ? folded(id, items, FIRST_NEWS, (shown) => make("ul.news", shown)) : make("p", say(nothing));
}

const sharesOf = ({ hits, reviews, other_hits, other_reviews }) => [hits / reviews, other_hits / other_reviews];

function changes(view) {
  if (data.periods.length < 2) return null;
  const overlap = (a, b) => a.first <= b.last && b.first <= a.last;
  const own = (group) => scopeOf(group).changes.map((change) => ({ ...change, group }));
  const found = own(view.group);
  if (view.group === null && data.by) {
    const isNew = (change) => !found.some((known) => known.row === change.row && overlap(known, change));
    found.push(...[...data.groups.keys()].flatMap(own).filter(isNew));
  }
  found.sort((a, b) => (toneOf(a.row) === "positive") - (toneOf(b.row) === "positive"));
  const items = found.filter((change) => view.first === null || overlap(change, view)).map((change) => {
    const { row, group, first, last } = change;
    const [now, usual] = sharesOf(change);
    const isBad = now > usual === (toneOf(row) === "negative");
    return make("li", opener("", row, { group, first, last },
      make(`span.badge.${isBad ? "negative" : "positive"}`, say(`${toneOf(row)}${now > usual ? "Rose" : "Fell"}`)),
      make("span", make("b", nameOf(row)), " ", say("change", viewName({ group, first, last }), percent(now), percent(usual)))));
  });
  return [heading("changes"), news("changes", items, "noChange")];
}

function apart(view) {
  if (data.groups.length < 2) return null;
  const lead = (found) => sharesOf(found).reduce((own, others) => own - others);
  const groups = view.group === null ? [...data.groups.keys()] : [view.group];
  const items = groups.flatMap((group) => scopeOf(group).apart.map((found, rank) => ({ group, found, rank })))
    .sort((a, b) => (toneOf(a.found.row) === "positive") - (toneOf(b.found.row) === "positive") || a.rank - b.rank || lead(b.found) - lead(a.found))
    .slice(0, 2 * MORE_FINDINGS)
    .map(({ group, found }) => make("li", opener("", found.row, { ...EVERYTHING, group },
      make(`span.badge.${toneOf(found.row)}`, groupName(group)),
      make("span", make("b", nameOf(found.row)), " ", say(`${toneOf(found.row)}Apart`, ...sharesOf(found).map(percent))))));
  return [heading("apart"), news("apart", items, "noneApart")];
}

function findings(id, polarity, view) {
  const found = ranked("finding", polarity, view).slice(0, MORE_FINDINGS);
  const line = ([tag, reviews], rank) => {
    const spark = data.periods.length > 2 && make("span.spark", trendOf(tag, view).map(({ small, style }) => make(small ? "i.small" : "i", { style })));
    const examples = reviewsOf(tag, view).filter((review) => review.text.length < 150).slice(0, polarity === "negative" && rank < 5 ? 2 : 1);
    return make("li",
      opener(".finding", tag, view,
        make("span.words", make("span.rank", rank + 1), make("b", nameOf(tag)), make("span.note", phrasesOf(tag, view))),
        make("span.figure", make("b.toned", number(reviews)), " ", make("span.note", percent(share(tag, view)))),
        spark, bar(reviews / found[0][1])),
      make("div.printed", examples.map((review) => quote(review, tag))));
  };
  const underTopics = (shown) => {
    const topics = new Map();
    shown.forEach((entry, rank) => {
      const { topic, english_topic } = data.tags[entry[0]];
      const name = (language === "en" && english_topic) || topic;
      topics.set(name || rank, [...(topics.get(name || rank) ?? []), line(entry, rank)]);
    });
    return make(`ul.${polarity}`, [...topics].map(([name, lines]) =>
      make("li.topic", make("span.note", typeof name === "string" && name), make("ol", lines))));
  };
  return [heading(id), found.length ? folded(id, found, FIRST_FINDINGS, underTopics) : make("p", say("nothing"))];
}

function trend(view) {
  if (!data.periods.length) return data.date && [make("h2", say("trendTitle")), note(say("undatedNote", number(data.undated)))];
  const changed = scopeOf(view.group).changes.map((change) => change.row);
  const listed = ["negative", "positive"].flatMap((polarity) =>
    ranked("finding", polarity, during(view, null)).slice(0, MORE_FINDINGS).map(([tag]) => tag));
  const tags = [...new Set([NEGATIVE, POSITIVE, ...changed, ...listed])];
  const tag = tags.includes(state.trend) ? state.trend : changed[0] ?? NEGATIVE;
  const onchange = (event) => {
    state.trend = Number(event.target.value);
    draw();
    byId("trend").querySelector("select").focus();
  };
  const select = make("select", { onchange }, tags.map((one) => new Option(nameOf(one), one, false, one === tag)));
  return [
    make("header", make("h2", say("trend", nameOf(tag), say(`${data.period}Unit`))), make("label", make("span", say("show")), select)),
    note([say("trendNote", data.date), data.undated && say("undatedNote", number(data.undated))].filter(Boolean).join(" ")),
    trendChart(tag, view),
  ];
}

function compare(view) {
  if (!data.by) return null;
  const views = [...data.groups.keys()].map((group) => ({ ...view, group })).filter((one) => count(ALL, one));
  const comesLast = (one) => 2 * isSmall(one) + (data.groups[one.group] === null);
  views.sort((a, b) => comesLast(a) - comesLast(b) || (isSmall(a) ? 0 : share(NEGATIVE, b) - share(NEGATIVE, a)));
  const commonest = ranked("finding", "negative", { ...view, group: null }).slice(0, HEAT_COLUMNS).map(([tag]) => tag);
  const telling = views.map(({ group }) => scopeOf(group).apart[0]?.row).filter((tag) => tag && toneOf(tag) === "negative");
  const tags = [...new Set([...commonest, ...telling])].slice(0, HEAT_COLUMNS + 3);
  const hottest = Math.max(0, ...views.filter((one) => !isSmall(one)).flatMap((one) => tags.map((tag) => share(tag, one))));
  const cell = (tag, one) => {
    const part = share(tag, one);
    const isApart = view.first === null && scopeOf(one.group).apart.some(({ row }) => row === tag);
    const button = opener(isApart ? ".apart" : "", tag, one, part ? percent(part) : "–");
    button.title = `${nameOf(tag)}: ${say("ofReviews", number(count(tag, one)), number(count(ALL, one)), percent(part))}`;
    if (!isSmall(one)) button.style.background = `rgb(234 98 48 / ${(0.7 * part) / (hottest || 1)})`;
    return make("td.cell", button);
  };
  const rows = views.map((one) => {
    const onclick = () => {
      choose({ group: one.group });
      byId("group").focus();
    };
    return make(isSmall(one) ? "tr.small" : "tr",
      rowName(make("button.link", { onclick, title: data.groups[one.group] ?? "" }, groupName(one.group), isSmall(one) && " *")),
      make("td", opener(".link", ALL, one, number(count(ALL, one)))),
      make("td", opener(".beside", NEGATIVE, one, percent(share(NEGATIVE, one)), bar(share(NEGATIVE, one)))),
      tags.map((tag) => cell(tag, one)));
  });
  const titles = [data.by, ...[ALL, NEGATIVE, ...tags].map(nameOf)];
  return [heading("compare", data.by), make("div.scroll", withArrowKeys(table(".heat.negative", titles, rows), titles.length))];
}

function stars({ group }) {
  const view = { ...EVERYTHING, group };
  const found = scopeOf(group).stars.filter(([tag]) => tag !== ALL);
  if (!found.length) return null;
  const dearest = Math.max(...found.map(([, , , cost]) => cost)) || 1;
  const rows = found.map(([tag, mean, high, cost]) => make("tr",
    rowName(nameOf(tag)),
    make("td", opener(".link", tag, view, number(count(tag, view)))),
    make("td", opener(".link", tag, view, mean.toFixed(1))),
    make("td", cost === null ? "–" : opener(".beside", tag, view, `${Math.abs(cost) < 0.05 ? "" : cost < 0 ? "+" : "−"}${Math.abs(cost).toFixed(1)} ★`, bar(Math.max(cost, 0) / dearest))),
    make("td", high ? make("button.link", { onclick: () => openReviews(tag, view, high) }, number(high)) : "0")));
  const titles = ["complaint", "mentioning", "meanStars", "starCost", "highStars"].map((label) => say(label));
  return [heading("stars", data.stars), folded("stars", rows, 8, (shown) => make("div.scroll", table(".negative", titles, shown)))];
}

function categories(view) {
  const sides = ["negative", "neutral", "positive"];
  const byName = new Map();
  for (const side of sides) {
    for (const entry of ranked("category", side, view)) {
      const name = nameOf(entry[0]);
      byName.set(name, { ...byName.get(name), [side]: entry });
    }
  }
  if (!byName.size) return null;
  const longest = Math.max(...[...byName.values()].flatMap((own) => Object.values(own).map(([, reviews]) => reviews)));
  const cell = (side, [tag, reviews] = []) => make(`td.${side}`, reviews && (side === "neutral"
    ? opener(".link.note", tag, view, number(reviews))
    : opener(".beside", tag, view, number(reviews), bar(reviews / longest))));
  const rows = [...byName].map(([name, own]) => make("tr", rowName(name), sides.map((side) => cell(side, own[side]))));
  byId("categories").style.setProperty("--digits", `${number(longest).length}ch`);
  const titles = ["category", ...sides].map((label) => say(label));
  return [heading("categories"), folded("categories", rows, 13, (shown) => table("", titles, shown))];
}

/** A point that is nearly always a complaint, or praise, is shown once, as that. */
const isMostlyJudged = (tag) => data.tags.some(({ kind, name }, other) =>
  kind === data.tags[tag].kind && name === data.tags[tag].name && count(other, EVERYTHING) > count(tag, EVERYTHING));

function verdicts(view) {
  const chips = (kind, polarity) => {
    const found = ranked(kind, polarity, view).filter(([tag]) => polarity !== "neutral" || !isMostlyJudged(tag)).slice(0, 6);
    return found.length > 0 && make(`div.chips.${polarity}`, found.map(([tag, reviews]) => opener("", tag, view, nameOf(tag), " ", make("b", number(reviews)))));
  };
  const whole = ["negative", "neutral", "positive"].map((polarity) => chips("verdict", polarity));
  const lukewarm = chips("finding", "neutral");
  return whole.some(Boolean) || lukewarm ? [whole.some(Boolean) && [heading("verdicts"), whole], lukewarm && [heading("lukewarm"), lukewarm]] : null;
}

const SECTIONS = {
  totals, changes, apart,
  complaints: (view) => findings("complaints", "negative", view),
  praise: (view) => findings("praise", "positive", view),
  trend, compare, stars, categories, verdicts,
};

function drawChoice(id, names, chosen) {
  const options = names.map(([value, name]) => new Option(name, value, false, value === chosen));
  fill(byId(id), new Option(say("everything"), ""), options);
  byId(id).parentElement.hidden = names.length < 2;
}

function draw() {
  const { view } = state;
  const sized = (name, one) => `${name} (${number(count(ALL, one))})`;
  drawChoice("group", data.groups.map((_, group) => [group, sized(groupName(group), { ...view, group })]), view.group);
  const periods = [...data.periods.keys()].filter((period) => count(ALL, during(EVERYTHING, period)));
  drawChoice("period", periods.map((period) => [period, sized(periodName(period), during(view, period))]), view.first);
  fill(byId("scope"), viewName(view) && ` · ${viewName(view)}`);
  for (const [id, content] of Object.entries(SECTIONS)) {
    const children = content(view);
    byId(id).hidden = !children;
    fill(byId(id), ...(children || []));
  }
  for (const pair of [["changes", "apart"], ["categories", "verdicts"]].map((ids) => ids.map(byId))) {
    for (const section of pair) section.classList.toggle("wide", pair.some((one) => one.hidden));
  }
}

function choose(change) {
  state.view = { ...state.view, ...change };
  draw();
}

unpack().then(() => {
  indexData();
  const chosen = (event) => (event.target.value === "" ? null : Number(event.target.value));
  byId("group").onchange = (event) => choose({ group: chosen(event) });
  byId("period").onchange = (event) => choose({ first: chosen(event), last: chosen(event) });
  const dialog = document.querySelector("dialog");
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || target === byId("close")) dialog.close();
  });
  inEitherLanguage(draw);
});
