// usage: node workload.js SECONDS
// Keeps node busy for that much CPU time, with deep and varied stacks: it writes, compiles and
// evaluates random programs.
'use strict';
const seconds = Number(process.argv[2]);
let state = 1;

function random(below) {
  state = (state * 48271) % 2147483647;
  return state % below;
}

const forms = [
  (inner) => `(${inner()} + ${random(9)})`,
  (inner) => `[${inner()}].map((x) => x * 2)[0]`,
  (inner) => `JSON.parse(JSON.stringify({ a: ${inner()} })).a`,
  (inner) => `(function f${random(1000)}() { return ${inner()}; })()`,
  (inner) => `String(${inner()}).replace(/[0-4]/g, (digit) => digit + 1).length`,
];

function program(depth) {
  return depth ? forms[random(forms.length)](() => program(depth - 1)) : String(random(1000));
}

while (process.cpuUsage().user < seconds * 1e6) {
  const run = new Function(`return ${program(10 + random(30))};`);
  for (let i = 0; i < 20; i++) run();
}
