// Runs the built typewatch and real MPI jobs, with a socket, port and state directory of their own.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
// Only a failing test waits this long.
export const PATIENCE_MS = 1000 * Number(process.env.PATIENCE ?? 90);
const PROGRAMS = path.join(ROOT, 'tests/programs');
const BUILD = path.resolve(process.env.TYPEWATCH_BUILD ?? `${ROOT}/build`);
const TYPEWATCH = path.join(BUILD, 'bin/typewatch');
export const SHIM = path.join(BUILD,
  fs.readdirSync(BUILD, { recursive: true }).find((file) => /^lib.*libtypewatch\.so$/.test(file)));

/** Returns the first truthy value of probe(). */
export async function waitFor(probe, what) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(50);
  }
}

/** Like "puppet.c:19", for the line of a test program that carries this comment. */
export function markedPlace(source, mark) {
  const lines = fs.readFileSync(path.join(PROGRAMS, source), 'utf8').split('\n');
  return `${source}:${lines.findIndex((line) => line.includes(`/* ${mark} */`)) + 1}`;
}

const cleanups = new WeakMap();

/** Like t.after(), but the last comes first, and one that fails does not stop the rest. */
export function defer(t, cleanup) {
  if (!cleanups.has(t)) t.after(() => cleanups.get(t)());
  const earlier = cleanups.get(t);
  cleanups.set(t, () => cleanup().finally(earlier));
}

function hasEnded(child) {
  return child.exitCode !== null || child.signalCode !== null;
}

async function end(child, signal) {
  if (hasEnded(child)) return;
  process.kill(-child.pid, signal);
  await once(child, 'exit');
}

export class Sandbox {
  constructor() {
    this.dir = fs.mkdtempSync('/tmp/tw-'); // short enough for a socket's name
    this.state = path.join(this.dir, 'state');
    this.children = [];
    this.env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([k]) => !/^TYPEWATCH_/.test(k))),
      TYPEWATCH_SOCKET: path.join(this.dir, 'socket'),
      TYPEWATCH_STATE_DIR: this.state,
      TYPEWATCH_LISTEN: '127.0.0.1:0',
      XDG_CONFIG_HOME: path.join(this.dir, 'config'),
    };
  }

  /** Compiles a file of tests/programs, once. */
  build(source) {
    const program = path.join(this.dir, path.basename(source, '.c'));
    if (!fs.existsSync(program)) {
      execFileSync('mpicc.mpich',
        ['-g', '-iquote', `${ROOT}/shim`, path.join(PROGRAMS, source), '-o', program]);
    }
    return `./${path.basename(program)}`;
  }

  /** The variables that give a process this host name. */
  hostName(name) {
    const library = path.join(this.dir, 'host_name.so');
    execFileSync('cc', ['-shared', '-fPIC', `${ROOT}/tests/browser/host_name.c`, '-o', library]);
    return { LD_PRELOAD: library, NODE_NAME: name };
  }

  /** Runs a command of typewatch to its end, and returns what it printed. */
  typewatch(...words) {
    return spawnSync(TYPEWATCH, words,
      { cwd: this.dir, env: this.env, encoding: 'utf8', maxBuffer: Infinity }).stdout;
  }

  spawn(program, words, env = {}) {
    const child = spawn(program, words.map(String),
      { cwd: this.dir, env: { ...this.env, ...env }, detached: true });
    child.log = '';
    child.stderr.on('data', (text) => child.log += text);
    this.children.push(child);
    return child;
  }

  /** Starts the daemon; after stopDaemon(), at the same address. */
  async serve(...flags) {
    const address = this.url ? ['--listen', new URL(this.url).host] : [];
    this.daemon = this.spawn(TYPEWATCH, ['serve', ...address, ...flags]);
    this.url = await waitFor(() => {
      if (hasEnded(this.daemon)) throw new Error(`the daemon ended: ${this.daemon.log}`);
      return this.typewatch('url').trim();
    }, 'the daemon');
  }

  stopDaemon(signal = 'SIGTERM') {
    return end(this.daemon, signal);
  }

  /** Ends a launcher, and so its ranks, before they can finalize MPI. */
  kill(child) {
    return end(child, 'SIGTERM');
  }

  /** Starts a command as a job with this id. */
  watch(id, command, flags = []) {
    return this.spawn(TYPEWATCH, ['run', ...flags, '--', ...command], { TYPEWATCH_JOB: id });
  }

  /** The same, where `launch` follows mpiexec. */
  run(id, launch, flags = []) {
    return this.watch(id, ['mpiexec.mpich', ...launch], flags);
  }

  /** Runs a CTest suite as one job. `tests` has the words of each test's command, by its name. */
  ctest(id, tests) {
    fs.writeFileSync(path.join(this.dir, 'CTestTestfile.cmake'),
      Object.entries(tests).map(([name, words], n) => `add_test(t${n} ${words})\n`
        + `set_tests_properties(t${n} PROPERTIES ENVIRONMENT [=[TYPEWATCH_TEST=${name}]=])\n`)
        .join(''));
    return this.watch(id, ['ctest', '-j', 2, '--quiet']);
  }

  puppet(id, flags = []) {
    return this.command(this.run(id, ['-n', 2, this.build('puppet.c')], flags));
  }

  /** Takes charge of a tests/programs/puppet.c. tell() returns once every rank has done it. */
  async command(child) {
    const answers = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
    const tell = async (line) => {
      child.stdin.write(`${line}\n`);
      if ((await answers.next()).value !== 'ok') throw new Error(`no answer: ${child.log}`);
    };
    const finish = async (line = 'quit') => {
      child.stdin.end(`${line}\n`);
      await once(child, 'exit');
    };
    await tell('leak 0');
    return { tell, finish };
  }

  /** Ends every menagerie.c, handles.c and suite.c in the sandbox, and waits for this one. */
  async stopJobs(child) {
    fs.writeFileSync(path.join(this.dir, 'stop'), '');
    await waitFor(() => hasEnded(child), 'the job to end');
  }

  async api(route) {
    const reply = await fetch(`${this.url}api/v1/${route}`);
    return reply.ok ? reply.json() : null;
  }

  waitForJob(id, condition) {
    return waitFor(async () => {
      const job = await this.api(`jobs/${id}`);
      return job && condition(job) && job;
    }, `job ${id}`);
  }

  async close() {
    // Jobs go first, and by their launcher, or they would start another daemon.
    for (const child of this.children.reverse()) await end(child, 'SIGTERM');
    this.typewatch('stop');
    fs.rmSync(this.dir, { recursive: true, force: true });
  }
}

/** A sandbox with a daemon, for the length of test `t`. */
export async function servedSandbox(t) {
  const box = new Sandbox();
  defer(t, () => box.close());
  await box.serve();
  return box;
}

/** Starts tests/programs/handles.c, which runs until it is stopped. */
export function runHandles(box, id, ranks, orders) {
  return box.run(id, ['-n', ranks, box.build('handles.c'), 600, ...orders.split(' ')]);
}
