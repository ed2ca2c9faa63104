// The queue. A few questions are fetched ahead, so the next one shows before the last answer is saved.
"use strict";

const AHEAD = 4;
const marking = new Marking(GROUPS, { hasConcepts: true });
const waiting = [];
const sending = new Set();
let lastAnswer = null;
let isUndoing = false;
let poll = null;

const partsOf = (reading) => (reading.parts.length ? reading.parts : [[reading.start, reading.end]]);
const asSpan = (reading) => ({ parts: partsOf(reading), group: reading.group, concept: reading.concepts.join("|") });
const isSame = (one, other) => one.group === other.group && String(one.parts) === String(other.parts);

function rivalRow(rival, index) {
  const pick = element("button", { className: "secondary" }, element("kbd", {}, index + 1), ` ${rival.text}`);
  pick.dataset.key = index + 1;
  const add = element("button", { className: "plain", onclick: () => marking.add(asSpan(rival)) }, "Add it as well");
  return element("li", {}, pick, element("span", {}, `${rival.group} ${rival.concepts.slice(0, 3).join(" ")}`), add);
}

function show() {
  const [question] = waiting;
  showIdle(question ? "" : "Loading");
  if (!question) return;
  question.spans ??= [asSpan(question)];
  marking.show(question.context, question.context_start, { spans: question.spans, fixed: 1, nearby: question.nearby });
  byId("where").textContent = `Document ${question.document}`;
  byId("wrong").textContent = question.rivals.length ? "None is right" : "Wrong";
  byId("rivals").hidden = !question.rivals.length;
  byId("rivals").lastElementChild.replaceChildren(...question.rivals.map(rivalRow));
}

function note(queue) {
  lastAnswer = queue.last_answer;
  byId("tally").textContent = `You have answered ${queue.answered}`;
}

async function refill() {
  clearTimeout(poll);
  const queue = await call("questions/", { count: AHEAD });
  const wasEmpty = !waiting.length;
  note(queue);
  waiting.push(...queue.questions.filter(({ id }) => !sending.has(id) && !waiting.some((own) => own.id === id)));
  if (wasEmpty) show();
  if (waiting.length || sending.size) return;
  showIdle(queue.is_ranking ? "The next questions are being chosen." : "There are no more questions for you now. Thank you.");
  poll = setTimeout(() => inTurn(refill), POLL_MILLISECONDS * (queue.is_ranking ? 1 : 10));
}

// A span that no system proposed has no voted concept, so it keeps the one that the reviewer saw.
function accepted(span, question) {
  const isNew = ![question, ...question.rivals].some((reading) => isSame(asSpan(reading), span));
  const hasConcept = span.concept.trim() && (span.isConceptChecked || (isNew && !span.concept.includes("|")));
  return { parts: span.parts, group: span.group, concepts: hasConcept ? [span.concept] : [], is_right: true };
}

function answer(right, wrong) {
  const question = waiting.shift();
  const rejected = wrong.map(asSpan).filter((span) => !right.some((own) => isSame(own, span)));
  const verdicts = [
    ...rejected.map(({ parts, group }) => ({ parts, group, is_right: false })),
    ...right.map((span) => accepted(span, question)),
  ];
  const send = async () => {
    try {
      lastAnswer = (await call("answers/", { question: question.id, verdicts })).id;
    } catch (error) {
      if (error.code !== "question-gone") waiting.unshift(question);
      show();
      throw error;
    } finally {
      sending.delete(question.id);
    }
  };
  sending.add(question.id);
  show();
  inTurn(send, { saves: true });
  inTurn(() => byId("fault").hidden && refill());
}

function undo() {
  isUndoing = true;
  inTurn(async () => {
    try {
      if (!lastAnswer) return;
      const queue = await call(`../../answers/${lastAnswer}/undo/`, {});
      note(queue);
      waiting.unshift(...queue.questions);
      show();
    } finally {
      isUndoing = false;
    }
  });
}

function keys() {
  const [question] = waiting;
  if (isUndoing) return {};
  if (!question) return { u: undo };
  const added = question.spans.slice(1);
  return {
    ...marking.keys,
    ...Object.fromEntries(question.rivals.map((rival, index) => [index + 1, () => answer([asSpan(rival), ...added], [question])])),
    y: () => answer(question.spans, [question]),
    n: () => answer(added, [question, ...question.rivals]),
    s: () => answer([], []),
    u: undo,
    d: () => showDocument(marking, question.number, () => waiting[0] === question),
  };
}

listen(keys, () => inTurn(refill));
