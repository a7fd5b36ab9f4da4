// Text from reviews reaches the page only through textContent and Vega's text marks.
(async () => {
  const COLOURS = { negative: "#c2410c", neutral: "#94a3b8", positive: "#0f766e" };
  const byId = (id) => document.getElementById(id);
  const packed = Uint8Array.from(atob(byId("data").textContent), (c) => c.charCodeAt(0));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const summary = await new Response(unpacked).json();
  const sections = [summary.all, ...summary.segments];
  const charts = new Map();
  let shown = 0;

  const labels = () => LABELS[document.documentElement.lang];
  const say = (key, ...values) => labels()[key].replace(/\{\}/g, () => values.shift());
  const number = (value) => value.toLocaleString("en");
  const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;
  const categoryName = (name) =>
    new Map(Object.entries(labels().categoryNames)).get(name) ?? (name || say("uncategorised"));
  const topicName = (topic) => (topic.named ? topic.name : say("unnamed", categoryName(topic.name)));
  const sectionName = (index) =>
    index ? (sections[index].name ?? say("others")) || say("blank") : say("all");

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  function quoteElement({ text, marks }) {
    const characters = [...text]; // offsets count code points
    const quote = element("blockquote", "");
    let done = 0;
    for (const [start, end, role] of marks) {
      const from = Math.max(start, done);
      quote.append(characters.slice(done, from).join(""));
      quote.append(element("mark", role, characters.slice(from, end).join("")));
      done = Math.max(end, done);
    }
    quote.append(characters.slice(done).join(""));
    return quote;
  }

  function showDetails(index, name, polarity, details) {
    const dialog = byId("details");
    dialog.className = polarity;
    dialog.querySelector("h2").textContent = [index && sectionName(index), name, say(polarity)]
      .filter(Boolean).join(" · ");
    dialog.querySelector(".note").textContent = [
      say("detail", number(details.reviews), percent(details.reviews, sections[index].reviews)),
      details.opposite ? say("opposite", number(details.opposite)) : "",
      say("quotesNote"),
    ].join(" ");
    dialog.querySelector(".phrases").replaceChildren(
      ...details.phrases.map(([phrase, reviews]) => element("li", "", `${phrase} ×${number(reviews)}`)));
    dialog.querySelector(".quotes").replaceChildren(...details.quotes.map(quoteElement));
    dialog.showModal();
  }

  function showCategory({ section, category, polarity }) {
    const found = sections[section].categories[category];
    showDetails(section, categoryName(found.name), polarity, found[polarity]);
  }

  function drawTotals(section) {
    const tile = (kind, count) => element("div", kind, say(kind),
      element("strong", "", percent(count, section.reviews)), element("span", "note", number(count)));
    byId("totals").replaceChildren(
      element("div", "", say("reviews"), element("strong", "", number(section.reviews))),
      tile("negative", section.negative),
      tile("positive", section.positive),
      tile("none", section.reviews - section.with_opinions));
  }

  function drawTopics(id, polarity, section) {
    const items = section[id].map((topic) => {
      const bar = element("span", "bar");
      bar.style.width = `${(100 * topic.reviews) / section[id][0].reviews}%`;
      const phrases = topic.phrases.slice(0, 3).map(([phrase]) => phrase).join("、");
      const button = element("button", polarity,
        element("span", "", element("b", "", topicName(topic)), element("span", "note", phrases)),
        element("span", "count", `${number(topic.reviews)} · ${percent(topic.reviews, section.reviews)}`),
        bar);
      button.onclick = () => showDetails(shown, topicName(topic), polarity, topic);
      return element("li", "", button);
    });
    byId(id).replaceChildren(...(items.length ? items : [element("li", "note", say("nothing"))]));
  }

  async function draw(id, values, spec, onClick) {
    charts.get(id)?.finalize();
    const config = {
      font: getComputedStyle(document.body).fontFamily,
      view: { stroke: null },
      axis: { title: null, labelFontSize: 12, labelLimit: 110, domain: false, ticks: false, labelPadding: 6, gridColor: "#eef1f5" },
      legend: { title: null, orient: "top", labelFontSize: 12 },
      mark: { cursor: onClick ? "pointer" : "default" },
    };
    // With ast, Vega interprets its expressions, which the page's security policy requires.
    const chart = await vegaEmbed(byId(id), { width: "container", autosize: { type: "fit-x", contains: "padding" }, data: { values }, config, ...spec },
      { actions: false, renderer: "svg", ast: true });
    chart.view.addEventListener("click", (_, item) => item?.datum?.section >= 0 && onClick?.(item.datum));
    charts.set(id, chart);
  }

  const names = (field) => ({ field, type: "nominal", sort: null });
  const shares = (field) => ({ field, type: "quantitative", axis: { format: ".0%", tickCount: 5 } });
  const tones = (kinds) => ({
    field: "kind", scale: { domain: kinds.map((kind) => say(kind)), range: kinds.map((kind) => COLOURS[kind]) },
  });
  const tooltip = (field) => [
    { field, title: " " },
    { field: "share", format: ".1%", title: say("share") },
    { field: "reviews", format: ",", title: say("reviews") },
  ];
  const comparedName = (index) => sectionName(index) + (sections[index].small ? " *" : "");

  function drawCategories(section) {
    const values = section.categories.flatMap((category, index) => {
      const { negative, neutral, positive } = category;
      const extents = {
        negative: [-negative.reviews, 0],
        neutral: [positive.reviews, positive.reviews + neutral.reviews],
        positive: [0, positive.reviews],
      };
      return Object.entries(extents).map(([polarity, [from, to]]) => ({
        section: shown, category: index, polarity, from, to, kind: say(polarity), name: categoryName(category.name),
        reviews: category[polarity].reviews, share: category[polarity].reviews / section.reviews,
      }));
    });
    const axis = { labelExpr: "format(abs(datum.value), ',')", tickCount: 6, tickMinStep: 1 };
    return draw("categories", values, {
      height: 24 * section.categories.length,
      mark: "bar",
      encoding: {
        y: names("name"), x: { field: "from", type: "quantitative", axis }, x2: { field: "to" },
        color: tones(["negative", "positive", "neutral"]), tooltip: tooltip("name"),
      },
    }, showCategory);
  }

  function drawComparison() {
    byId("compare-heading").textContent = say("compare", summary.by);
    const values = summary.segments.map((segment, index) => ({
      section: index + 1, name: comparedName(index + 1), reviews: segment.reviews, opacity: segment.small ? 0.3 : 1,
      share: segment.negative / segment.reviews, low: segment.negative_interval[0], high: segment.negative_interval[1],
    })).sort((one, other) => other.share - one.share);
    const cells = values.flatMap(({ section, name }) => sections[section].categories.map((category, index) => ({
      section, name, category: index, polarity: "negative", subject: categoryName(category.name),
      reviews: category.negative.reviews, share: category.negative.reviews / sections[section].reviews,
    })));
    const darkest = Math.max(...cells.map((cell) => cell.share));
    const subjects = summary.all.categories.map((category) => categoryName(category.name));
    return Promise.all([
      draw("compare", values, {
        height: 26 * values.length,
        encoding: { y: names("name"), tooltip: tooltip("name") },
        layer: [
          { mark: { type: "bar", color: COLOURS.negative }, encoding: { x: shares("share"), opacity: { field: "opacity", type: "quantitative", scale: null } } },
          { mark: "rule", encoding: { x: shares("low"), x2: { field: "high" } } },
        ],
      }, ({ section }) => { select(section); scrollTo(0, 0); }),
      draw("heat", cells, {
        height: 26 * values.length,
        encoding: { y: names("name"), x: { ...names("subject"), sort: subjects, axis: { labelAngle: -45 } }, tooltip: tooltip("subject") },
        layer: [
          { mark: "rect", encoding: { color: { ...shares("share"), axis: undefined, legend: null, scale: { range: ["#fffaf5", COLOURS.negative], interpolate: "rgb" } } } },
          {
            transform: [{ filter: "datum.share >= 0.005" }, { calculate: "round(100 * datum.share)", as: "points" }],
            mark: { type: "text", color: { expr: `datum.share > ${0.6 * darkest} ? 'white' : '#172033'` } },
            encoding: { text: { field: "points" } },
          },
        ],
      }, showCategory),
    ]);
  }

  function drawTrend(section) {
    const undated = summary.undated ? say("undated", number(summary.undated)) : "";
    byId("trend-note").textContent = `${section.trend.length ? say("trendNote") : ""} ${undated}`;
    if (!section.trend.length) return byId("trend").replaceChildren();
    const length = { year: 4, month: 7 }[summary.period] ?? 10;
    const values = section.trend.flatMap((point) => ["negative", "positive"].map((polarity) => ({
      start: point.start, period: point.start.slice(0, length), polarity, kind: say(polarity), reviews: point.reviews,
      share: point[polarity] / point.reviews, low: point.negative_interval[0], high: point.negative_interval[1],
      fill: point.small ? "white" : COLOURS[polarity],
    })));
    const format = "%Y-%m-%d".slice(0, length - 2);
    const line = { y: shares("share"), stroke: { ...tones(["negative", "positive"]), legend: { symbolType: "stroke" } } };
    return draw("trend", values, {
      height: 220,
      encoding: { x: { field: "start", type: "temporal", scale: { type: "utc" }, axis: { format, grid: false, tickCount: Math.min(section.trend.length, 6) } } },
      layer: [
        {
          transform: [{ filter: "datum.polarity == 'negative'" }],
          mark: { type: "area", color: COLOURS.negative, opacity: 0.12 },
          encoding: { y: shares("low"), y2: { field: "high" } },
        },
        { mark: "line", encoding: line },
        { mark: { type: "point", size: 50, opacity: 1 }, encoding: { ...line, fill: { field: "fill", scale: null }, tooltip: tooltip("period") } },
      ],
    });
  }

  async function select(index) {
    shown = index;
    delete document.body.dataset.ready;
    const section = sections[shown];
    document.querySelectorAll("[data-label]").forEach((node) => { node.textContent = say(node.dataset.label); });
    byId("language").textContent = say("other");
    byId("segment").replaceChildren(...sections.map((one, place) =>
      new Option(`${sectionName(place)} (${number(one.reviews)})`, place, false, place === shown)));
    byId("small").hidden = !section.small;
    drawTotals(section);
    drawTopics("complaints", "negative", section);
    drawTopics("praise", "positive", section);
    await Promise.all([drawCategories(section), summary.by && drawComparison(), drawTrend(section)]);
    document.body.dataset.ready = "true";
  }

  document.querySelectorAll("#segment, .compared").forEach((node) => { node.hidden = !summary.by; });
  byId("segment").ariaLabel = summary.by;
  byId("dated").hidden = !summary.date;
  byId("segment").onchange = (event) => select(Number(event.target.value));
  byId("language").onclick = () => {
    document.documentElement.lang = document.documentElement.lang === "zh" ? "en" : "zh";
    select(shown);
  };
  byId("details").onclick = (event) => event.target === byId("details") && byId("details").close();
  select(0);
})();
