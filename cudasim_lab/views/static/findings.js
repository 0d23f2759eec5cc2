// What is wrong. With `actions`, a click goes to the moment, and each thread in it has a button.

import { h, prose, set } from "./dom.js";
import { nameOf } from "./words.js";

const SIGNS = { error: "✕", warning: "!", note: "i" };

export function findingsView(launch, actions = null) {
  const cards = launch.findings.map((finding, number) => {
    const { severity, kind, headline, notes, help, witnesses } = finding;
    const threads = witnesses.map((witness, which) => {
      const line = launch.listing[witness.row]?.number;
      const who = `thread ${nameOf(witness.thread, launch.block)} of block ${nameOf(witness.block, launch.grid)}`;
      const options = { disabled: !actions, onclick: () => actions.goToWitness(number, which) };
      return h("button", options, `${actions ? "Go to " : ""}${who}${line ? `, line ${line}` : ""}`);
    });
    const summary = h("summary", h("i", { title: severity }, SIGNS[severity]), h("b", kind), h("span", prose(headline)));
    const card = h(
      "details.csl-finding",
      { "data-severity": severity },
      summary,
      notes.map((note) => h("div.csl-soft", prose(note))),
      help && h("div", h("b", "Try this: "), prose(help)),
      h("div.csl-row", threads),
    );
    summary.addEventListener("click", (event) => {
      if (!actions) return;
      event.preventDefault();
      actions.pickFinding(card.open ? null : number);
    });
    return card;
  });

  function draw({ finding }) {
    cards.forEach((card, number) => set(card, "open", launch.findings[number] === finding && ""));
  }

  return { el: h("div.csl-findings", cards), draw };
}
