"use strict";
document.documentElement.classList.add("scripted");

// How many items the style sheet shows of a folded list.
const foldedCases = 5, foldedRows = 25;

// A List shows the items of a table or of a finding that match a filter, the first few at first.
class List {
  constructor(card, body, foldedLength, context) {
    this.body = body;
    this.foldedLength = foldedLength;
    this.context = context.toLowerCase();
    this.items = [...body.children];
    this.texts = new Map();
    this.words = [];
    this.footer = card.querySelector(".more");
    this.footer.lastElementChild.addEventListener("click", () => {
      body.classList.toggle("folded");
      this.describe();
    });
    this.describe();
  }

  // filter keeps the items that hold every word, and returns their number.
  filter(text) {
    this.words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.body.classList.add("folded");
    return this.show();
  }

  sort(compare) {
    this.items.sort(compare);
    this.show();
  }

  textOf(item) {
    if (!this.texts.has(item)) {
      this.texts.set(item, [...item.children].map(part => part.textContent).join(" ").toLowerCase());
    }
    return this.texts.get(item);
  }

  show() {
    const matching = document.createDocumentFragment();
    this.body.replaceChildren();
    for (const item of this.items) {
      if (this.words.every(word => this.context.includes(word) || this.textOf(item).includes(word))) {
        matching.append(item);
      }
    }
    this.body.append(matching);
    this.describe();
    return this.body.childElementCount;
  }

  describe() {
    const [status, button] = this.footer.children;
    const matching = this.body.childElementCount, isFolded = this.body.classList.contains("folded");
    const shown = isFolded ? Math.min(matching, this.foldedLength) : matching;
    const count = n => n.toLocaleString("en");
    status.textContent = `Showing ${count(shown)} of ${count(matching)}`;
    if (matching < this.items.length) {
      status.textContent += ` that match, out of ${count(this.items.length)}`;
    }
    button.textContent = isFolded ? "Show all" : "Show fewer";
    button.hidden = matching <= this.foldedLength;
    this.footer.hidden = button.hidden && matching === this.items.length;
  }
}

function setUpTable(card) {
  const list = new List(card, card.querySelector("tbody"), foldedRows, "");
  card.querySelector("input")?.addEventListener("input", event => list.filter(event.target.value));
  const collator = new Intl.Collator("en", { numeric: true });
  for (const head of card.querySelectorAll("th")) {
    head.addEventListener("click", () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of head.parentNode.cells) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const keys = new Map(list.items.map(row => {
        const cell = row.cells[head.cellIndex];
        return [row, cell.dataset.value ? Number(cell.dataset.value) : cell.textContent];
      }));
      list.sort((first, second) => {
        const a = keys.get(first), b = keys.get(second);
        return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
      });
    });
  }
}

function setUpFindings(section) {
  const groups = [...section.querySelectorAll("article")].map(card => ({
    card, list: new List(card, card.querySelector(".cases"), foldedCases, card.firstElementChild.textContent),
  }));
  section.querySelector("input")?.addEventListener("input", event => {
    for (const { card, list } of groups) card.hidden = list.filter(event.target.value) === 0;
    section.querySelector("nav")?.toggleAttribute("hidden", event.target.value !== "");
    section.querySelector("#no-findings").hidden = groups.some(({ card }) => !card.hidden);
  });
}

async function copyBlock(button) {
  const block = document.querySelector("#block pre");
  try {
    await navigator.clipboard.writeText(block.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(block); // a page served over plain http has no clipboard
    button.textContent = "Selected";
  }
}

addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("section.table").forEach(setUpTable);
  document.querySelectorAll("#findings").forEach(setUpFindings);
  document.querySelector("#copy")?.addEventListener("click", event => copyBlock(event.target));
});
