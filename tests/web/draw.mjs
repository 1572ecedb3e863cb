// Runs the web app's pure modules on the documents given on stdin, for test_diagram_model.py.
import { readFileSync } from "node:fs";
import { registerHooks } from "node:module";

registerHooks({ resolve: (name, context, next) => next(name.startsWith(".") ? `${name}.ts` : name, context) });
const { allSteps, isTrigger } = await import("../../web/src/document/structure");
const { removeStep } = await import("../../web/src/document/edits");
const { toGraph } = await import("../../web/src/document/graph");
const { renameStep } = await import("../../web/src/document/keys");
const { addOnWay } = await import("../../web/src/diagram/wayEdits");
const { waysOf } = await import("../../web/src/diagram/ways");

function draw(document) {
  const { start, out, into } = waysOf(document);
  const ways = [start ?? [], ...out.values(), ...into.values()].flat();
  const pause = { key: "added", type: "delay", config: { duration: "1 day" } };
  const added = ways.filter((way) => way.place && !way.note).map((way) => addOnWay(document, way, pause).changed);
  const keys = allSteps(document).map((step) => step.key);
  return { document, keys, ways, undone: added.map((one) => removeStep(one, "added")) };
}

const renameAll = (document) =>
  allSteps(document)
    .filter((step) => !isTrigger(step))
    .reduce((renamed, { key }) => renameStep(renamed, key, `${key}_new`), document);

const results = Object.entries(JSON.parse(readFileSync(0, "utf8"))).map(([name, document]) => [
  name,
  { written: draw(document), graph: draw(toGraph(document)), renamed: renameAll(document) },
]);
process.stdout.write(JSON.stringify(Object.fromEntries(results)));
