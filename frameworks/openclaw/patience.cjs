// Some of OpenClaw's timeouts have no setting, such as the minute that it gives a model call while dreaming. The gateway
// may wait longer than that for a provider, so here a timer of half a minute or more takes a day.
const timers = require("node:timers");
const promises = require("node:timers/promises");

// Five seconds is what it gives a thread to start, and on a busy machine the service would fail for that.
const stretched = (ms) => (ms >= 30_000 ? Math.max(ms, 86_400_000) : ms === 5000 ? 60_000 : ms);

function patient(owner, name, place) {
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, values) => Reflect.apply(target, self, values.map((v, i) => (i === place ? stretched(v) : v))),
  });
}

patient(globalThis, "setTimeout", 1);
patient(timers, "setTimeout", 1);
patient(promises, "setTimeout", 0);
patient(AbortSignal, "timeout", 0);
require("node:module").syncBuiltinESMExports();
