// Reads a file from stdin with speedscope's importer, and prints each profile's name and
// its frames' total weights as JSON.
import { readFileSync, readdirSync } from "node:fs";
import { createContext, runInContext } from "node:vm";

const release = new URL("node_modules/speedscope/dist/release/", import.meta.url);
const warnings = [];
const page = createContext({ console: { log() {}, warn: (text) => warnings.push(text) } });

function load(bundle) {
  const name = readdirSync(release).find((file) => file.startsWith(bundle) && file.endsWith(".js"));
  runInContext(readFileSync(new URL(name, release), "utf8"), page);
}

// The package holds only the web page's bundles. The first defines modules that the importer
// needs, and then fails to draw, since there is no document.
try {
  load("speedscope.");
} catch (error) {
  if (error.name !== "ReferenceError") throw error;
}
load("import.");
const { parcelRequire } = page;
const [id] = Object.entries(parcelRequire.modules).find(([, [code]]) =>
  String(code).includes("exports.importProfileGroupFromText="),
);

const group = await parcelRequire(id).importProfileGroupFromText("export", readFileSync(0, "utf8"));
const profiles = group.profiles.map((profile) => {
  const frames = {};
  profile.forEachFrame((frame) => (frames[frame.name] = frame.getTotalWeight()));
  return { name: profile.getName(), frames };
});
console.log(JSON.stringify({ profiles, warnings }));
