import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { drawLines } from "../../tokviz/view/assets/layouts.js";
import { Scroller } from "../../tokviz/view/assets/scroller.js";
import "./page.js";

// Blocks are taken to be 100 high, and turn out to be `height`.
function layout(count, height = 100, fetched = []) {
  return {
    count,
    estimate: 100,
    fetch: async (indices) => {
      fetched.push(...indices);
      return indices.map((index) => [index, `block ${index}`]);
    },
    draw: (textContent, node = document.createElement("div")) => {
      Object.defineProperty(node, "offsetHeight", { value: height, configurable: true });
      return Object.assign(node, { textContent });
    },
  };
}

async function showing(...settings) {
  const scroller = new Scroller(() => {});
  Object.defineProperty(scroller.node, "scrollHeight", { value: 1e9 });
  scroller.show(layout(...settings), new Map(), false);
  await pause(5);
  return scroller;
}

const drawn = (scroller) => [...scroller.list.children].map((node) => node.textContent);

test("only the blocks near the screen are fetched and drawn", async () => {
  const fetched = [];
  const scroller = await showing(10_000, 100, fetched);
  assert.equal(drawn(scroller).length, 7);
  assert.equal((await scroller.reveal(5000)).textContent, "block 5000");
  await pause(5);
  assert.ok(!drawn(scroller).includes("block 0") && fetched.length < 30);
});

test("a revealed block stays at the top when those above it turn out taller", async () => {
  const scroller = await showing(1000, 250);
  await scroller.reveal(500);
  await pause(5);
  assert.equal(scroller.node.scrollTop, scroller.topOf(500));
});

test("the list is never taller than a browser can lay out", async () => {
  const scroller = await showing(300_000);
  assert.ok(scroller.topOf(300_000) < 9e6);
});

test("an edit redraws in place, and drops blocks that are gone", async () => {
  const scroller = await showing(3);
  const [first] = scroller.list.children;
  scroller.revise(layout(1), new Map([[0, "edited"]]));
  await pause(5);
  assert.deepEqual(drawn(scroller), ["edited"]);
  assert.equal(scroller.list.firstChild, first);
});

test("an answer for an earlier text is never drawn", async () => {
  const scroller = await showing(0);
  const late = { ...layout(1), fetch: () => pause(10, [[0, "old"]]) };
  scroller.show(late, new Map(), false);
  scroller.show(layout(1), new Map([[0, "new"]]), false);
  await pause(30);
  assert.deepEqual(drawn(scroller), ["new"]);
});

test("tokens that an edit didn't touch keep their nodes, with their new places", () => {
  const entries = { 1: { label: ["a"] }, 2: { label: ["b"] }, 3: { label: ["c"] } };
  const run = (...ids) => {
    const starts = ids.map((_, at) => at);
    return { first: 0, ids, starts, ends: starts, notes: {}, lineStarts: [] };
  };
  const style = { scale: 0, shows: "text" };
  const node = drawLines(run(1, 3), entries, style);
  const last = node.querySelector('[data-id="3"]');
  assert.equal(drawLines(run(1, 2, 3), entries, style, node).textContent, "abc");
  assert.equal(node.querySelector('[data-id="3"]'), last);
  assert.equal(last.token.start, 2);
});
