// The audit: one random sentence after another, annotated from nothing.
"use strict";

const marking = new Marking(GROUPS, { mainGroup: MAIN_GROUP, hasConcepts: false });
let current = null;
let finished = [];
// What the reviewer had begun before going back to an earlier sentence.
const begun = new Map();
let isBusy = false;

function show(sentence) {
  current = sentence;
  if (!begun.has(sentence.id)) begun.set(sentence.id, sentence.mentions.map(({ parts, group }) => ({ parts, group })));
  showIdle("");
  marking.show(sentence.text, sentence.start, { spans: begun.get(sentence.id) });
  byId("where").textContent = `Document ${sentence.document}`;
}

async function next() {
  const turn = await call("sentences/", {});
  [current, finished] = [null, turn.finished];
  byId("tally").textContent = `${turn.audited} of ${turn.audit_size} sentences are done`;
  if (turn.sentence) return show(turn.sentence);
  showIdle(turn.is_drawing ? "The sentences are being drawn." : "There are no more sentences for you now. Thank you.");
  if (turn.is_drawing) setTimeout(() => current || inTurn(next), POLL_MILLISECONDS);
}

function finish() {
  if (marking.selected) return say("Some words are selected, but not added. Add them, or drop them with Esc or a tap on the text.");
  const mentions = marking.spans.map(({ parts, group }) => ({ parts, group }));
  const send = async () => {
    try {
      await call(`../../audit-sentences/${current.id}/annotate/`, { mentions });
      begun.delete(current.id);
      say(`Your last sentence was saved with ${mentions.length || "no"} mention${mentions.length === 1 ? "" : "s"}.`);
      current = null;
    } catch (error) {
      if (error.code === "sentence-taken") current = null;
      throw error;
    }
  };
  isBusy = true;
  inTurn(send, { saves: true });
  inTurn(() => byId("fault").hidden && next());
  inTurn(() => (isBusy = false));
}

function back() {
  if (!finished.length) return say("There is no earlier sentence to go back to.");
  show(finished.pop());
  say("You finished this sentence earlier. It stays as it is until you press Enter.");
}

function keys() {
  if (isBusy) return {};
  if (!current) return { u: back };
  const [sentence, numbered] = [current, GROUPS.slice(0, 9)];
  return {
    ...marking.keys,
    ...Object.fromEntries(numbered.map((group, index) => [index + 1, () => marking.selected && marking.addSelected(group)])),
    enter: finish,
    u: back,
    d: () => showDocument(marking, { number: sentence.number }, () => current === sentence),
  };
}

new MutationObserver(() => {
  byId("finish").textContent = marking.spans.length ? "That is all" : "It has no mentions";
}).observe(marking.list, { childList: true });
byId("finish").textContent = "It has no mentions";
listen(keys, () => current || inTurn(next), { answering: /^enter$/, readingTime: 1000 });
