// The page as a server is deployed: with tokens, over TLS, behind nginx, and in a cluster.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { browser, click, enter, open, shows, showsFigure, signIn } from "./fixture.js";
import { frametide, startServer } from "./harness.js";

const examples = process.env.FRAMETIDE_EXAMPLES;

/** Returns a folder that PostgreSQL's and nginx's own users can enter. */
function newFolder() {
  const folder = mkdtempSync(`${tmpdir()}/inspector-`);
  chmodSync(folder, 0o755);
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a program until the test ends, and resolves once it has printed a line that says that it is ready. */
function startProgram(t, [program, ...args], ready) {
  const env = { ...process.env, PATH: `${dirname(process.env.FRAMETIDE_BINARY)}:${process.env.PATH}` };
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  t.after(async () => {
    child.kill();
    await exited;
  });
  const log = [];
  return new Promise((resolve, reject) => {
    for (const output of [child.stdout, child.stderr]) createInterface(output).on("line", (line) => (ready.test(line) ? resolve() : log.push(line)));
    exited.then(() => reject(new Error(`${program} ended:\n${log.join("\n")}`)), reject);
  });
}

/** Returns the first of a hundred ports, below those that the system picks, of which these offsets are free. */
async function freePorts(...offsets) {
  const isFree = (port) =>
    new Promise((resolve) => {
      const probe = createServer().on("error", () => resolve(false));
      probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(true)));
    });
  for (let first = 15_000; first < 20_000; first += 100) {
    const free = await Promise.all(offsets.map((offset) => isFree(first + offset)));
    if (free.every(Boolean)) return first;
  }
  throw new Error("no ports are free");
}

test("signs in over TLS with a line of the token file, and keeps nothing on show once it is revoked", async (t) => {
  const folder = newFolder();
  const [cert, key, tokens] = ["cert.pem", "key.pem", "tokens"].map((name) => `${folder}/${name}`);
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "pipe" });
  const [first, second] = ['"first#0123456789abcdef"  # for ada', "'second-0123456789abcdef'"];
  writeFileSync(tokens, `${first}\n${second}\n`);
  const secure = await startServer("--tls-cert", cert, "--tls-key", key, "--admin-token-file", tokens);
  t.after(() => secure.stop());
  secure.command(["worlds", "create", "vault", "--manual", "--tls-ca", cert, "--token-file", tokens]);
  const page = await open(t, `https://${secure.address}/#world=vault`, undefined, { ignoreHTTPSErrors: true });
  await signIn(page, first);
  await click(page, "1 second");
  await showsFigure(page, "Frame", "60");
  await shows(page, "#worlds", "vault");
  writeFileSync(tokens, second);
  secure.signal("SIGHUP");
  await shows(page, "#sign-in[open] .problem", "token");
  assert.doesNotMatch(await page.textContent("body"), /vault|default|manual ·/);
  await signIn(page, second);
  await showsFigure(page, "Frame", "60");
});

test("works behind nginx, under the manual's path prefix", async (t) => {
  const [folder, port, behind] = [newFolder(), await freePorts(0), await startServer()];
  t.after(() => behind.stop());
  const location = readFileSync(`${examples}/proxy/inspector.conf`, "utf8").replace("127.0.0.1:7701", behind.address);
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${folder}/${kind};`).join(" ");
  const site = `server { listen 127.0.0.1:${port}; ${location} }`;
  writeFileSync(`${folder}/nginx.conf`, `daemon off; pid ${folder}/pid; error_log stderr notice; events {} http { access_log off; ${paths} ${site} }`);
  await startProgram(t, ["nginx", "-e", "stderr", "-c", `${folder}/nginx.conf`], /start worker process/);
  const client = await behind.join({ world: "proxied", clientName: "hero", create: { manual: true } });
  await client.start(Array(200).fill({ forget: true, repeat: { task: { nextFrame: {} } } }));
  const page = await open(t, `http://127.0.0.1:${port}/frametide`);
  await page.getByRole("link", { name: "proxied" }).click();
  await shows(page, "tr.owner", "hero");
  assert.equal(page.url(), `http://127.0.0.1:${port}/frametide/#world=proxied`);
  await enter(page, "#step-frames", "100000000");
  await shows(page, "#stepping", /frame [1-9]/);
  await click(page, "Stop");
  await client.run({ done: {} }); // It ends only once the step has.
  await behind.stop();
  await shows(page, ".notice", "the server does not answer; a proxy gave status 502");
});

test("lists a cluster, and follows a world to its server", async (t) => {
  const port = await freePorts(0, 1, 10, 11, 20, 21, 30, 31, 32);
  await startProgram(t, [`${examples}/cluster/start.sh`, newFolder(), String(port)], /The cluster is ready/);
  frametide(["worlds", "create", "arena", "--manual", "--addr", `127.0.0.1:${port}`]);
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(`http://127.0.0.1:${port + 1}/#world=arena`);
  await shows(page, "#worlds h2", "Servers3");
  const address = page.locator("#worlds a", { hasText: "arena" }).locator(".address");
  const home = Number((await address.textContent()).match(/:(\d+)/)[1]);
  await page.goto(`http://127.0.0.1:${(home === port ? port + 10 : port) + 1}/#world=arena`);
  await shows(page, "#absent", `It runs on 127.0.0.1:${home}.`);
  await page.getByRole("link", { name: "Open that server's inspector" }).click();
  await click(page, "1 second");
  await showsFigure(page, "Frame", "60");
  assert.equal(page.url(), `http://127.0.0.1:${home + 1}/#world=arena`);
  await shows(page, "#worlds [aria-current]", `here, 127.0.0.1:${home}`);
});
