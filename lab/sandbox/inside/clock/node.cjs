// Gives the episode's date to a Node that the driver starts. Timers and monotonic clocks are untouched.
const threads = require("node:worker_threads");
const { ChildProcess } = require("node:child_process");

const NAME = "LAB_CLOCK_OFFSET";
const seconds = threads.getEnvironmentData(NAME) ?? process.env[NAME] ?? "0";
const Real = Date;
const realNow = Real.now;
const now = () => realNow() + Math.round(Number(seconds) * 1000);

Real.now = now;
globalThis.Date = Real.prototype.constructor = new Proxy(Real, {
  apply: () => new Real(now()).toString(),
  construct: (target, values, kind) => Reflect.construct(target, values.length ? values : [now()], kind),
});

// A thread or a child that is given variables of its own would see the machine's date, and take leases for expired.
const preload = `--require "${__filename}"`;
const withClock = (env) => ({ ...env, [NAME]: seconds, NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} ${preload}` });

threads.setEnvironmentData(NAME, seconds);
threads.Worker = class Worker extends threads.Worker {
  constructor(file, options = {}) {
    super(file, typeof options.env === "object" ? { ...options, env: withClock(options.env) } : options);
  }
};

const spawn = ChildProcess.prototype.spawn;
ChildProcess.prototype.spawn = function (options) {
  const env = Object.fromEntries((options.envPairs ?? []).map((pair) => pair.split(/=(.*)/s, 2)));
  return spawn.call(this, { ...options, envPairs: Object.entries(withClock(env)).map((pair) => pair.join("=")) });
};
require("node:module").syncBuiltinESMExports();
