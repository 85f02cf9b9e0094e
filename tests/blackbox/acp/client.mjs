// Drives `deepreef acp` with the official client. Any complaint, also the SDK's own, goes to stderr.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import Ajv from "ajv/dist/2020.js";

// The SDK forgives many faults, so each message is also checked as it came.
const schema = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.json");
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");
function check(method, ending, value) {
  const isIt = ([name, type]) => type["x-method"] === method && ending.test(name);
  const [name] = Object.entries(schema.$defs).find(isIt);
  if (!ajv.validate(`acp#/$defs/${name}`, value)) console.error(name, JSON.stringify(value), ajv.errorsText());
}

const child = spawn(process.argv[2], ["acp", "--supervisor", "lab/boss"], { stdio: ["pipe", "pipe", "inherit"] });
const exit = once(child, "exit");
const pipes = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
const methodOf = new Map();
const watching = (look) => new TransformStream({ transform: (message, next) => (look(message), next.enqueue(message)) });
const outgoing = watching(({ id, method }) => method && methodOf.set(id, method));
const incoming = watching(({ id, method, params, result }) => {
  if (method) check(method, /(Request|Notification)$/, params);
  else if (result) check(methodOf.get(id), /Response$/, result);
});
outgoing.readable.pipeTo(pipes.writable).catch(() => {});
const stream = { writable: outgoing.writable, readable: pipes.readable.pipeThrough(incoming) };

const { agent, client } = acp.methods;
const [cwd, updates, asked] = [process.cwd(), [], []];
const thought = {};
thought.promise = new Promise((resolve) => (thought.resolve = resolve));
const kinds = () => new Set(updates.map((update) => update.sessionUpdate));

await acp
  .client({ name: "test" })
  .onNotification(client.session.update, ({ params: { update } }) => {
    updates.push(update);
    if (update.sessionUpdate === "agent_thought_chunk") thought.resolve();
  })
  .onRequest(client.session.requestPermission, ({ params: { toolCall, options } }) => {
    asked.push(toolCall.title);
    return { outcome: { outcome: "selected", optionId: options.find(({ kind }) => kind === "allow_once").optionId } };
  })
  .onRequest(client.elicitation.create, () => ({ action: "accept", content: { answer: "Green" } }))
  .connectWith(stream, async (peer) => {
    const clientCapabilities = { elicitation: { form: {} } };
    await peer.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
    const { sessionId, modes } = await peer.request(agent.session.new, { cwd, mcpServers: [] });
    const prompt = (text) => peer.request(agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
    assert.equal(modes.currentModeId, "locked");
    await assert.rejects(peer.request(agent.session.setMode, { sessionId, modeId: "auto" }), /trusted folder/);
    await prompt("/trust");

    const { stopReason, _meta } = await prompt("Mend it.");
    assert.deepEqual([stopReason, _meta.deepreef.outcome], ["end_turn", "verified"]);
    assert.match(readFileSync("sum.py", "utf8"), /a \+ b/);
    assert(asked.includes("Write `sum.py`"), asked.join());
    assert(updates.some(({ content }) => content?.[0]?.type === "diff"));
    await prompt("/undo");

    await peer.request(agent.session.setMode, { sessionId, modeId: "read-only" });
    await prompt("/model supervisor none");
    await prompt("/model lab/other");
    const turn = prompt("Paint it.");
    await thought.promise;
    await peer.notify(agent.session.cancel, { sessionId });
    assert.equal((await turn).stopReason, "cancelled");

    await peer.request(agent.session.close, { sessionId });
    const { sessions } = await peer.request(agent.session.list, { cwd });
    assert.deepEqual(sessions.map((session) => [session.sessionId, session.title]), [[sessionId, "Mend it."]]);
    assert(!kinds().has("user_message_chunk"));
    await peer.request(agent.session.load, { sessionId, cwd, mcpServers: [] });
    await peer.request(agent.session.resume, { sessionId, cwd, mcpServers: [] });
    assert.deepEqual([...kinds()].sort(), [
      "agent_message_chunk", "agent_thought_chunk", "available_commands_update", "current_mode_update",
      "plan", "tool_call", "tool_call_update", "usage_update", "user_message_chunk",
    ]);
  })
  .catch((error) => {
    console.error(error);
    process.exit(1);
  });
child.stdin.end();
assert.deepEqual(await exit, [0, null]);
