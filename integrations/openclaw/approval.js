// Puts a held call to the person in OpenClaw too. Their answer goes to Belay,
// as `belay approve` does, and the call runs only on Belay's word.

/** @typedef {import("./conversation.js").Conversation} Conversation */
/** @typedef {import("./hook.js").Reply} Reply */
/** @typedef {{tool_name: string, tool_use_id?: string}} Call */

/** The longest that OpenClaw lets an approval, or a hook, wait. */
export const MAX_WAIT_MS = 600_000;

/**
 * Returns Belay's final reply to a call that it has asked about.
 * @param {Conversation} c
 * @param {Call} call
 * @param {Reply} asked
 * @param {AbortSignal} signal
 */
export async function hold(c, call, asked, signal) {
  /** @type {PromiseWithResolvers<Reply | undefined>} */
  const { promise: settled, resolve: settle } = Promise.withResolvers();
  offer(c, call, asked, settled).catch((error) => {
    c.api.logger.warn(`Belay cannot ask in OpenClaw (${error}); answer with \`belay approve ${asked.ask}\``);
  });
  let reply;
  try {
    reply = await c.tell("wait", { ...call, ask: asked.ask }, signal);
    return reply;
  } finally {
    settle(reply);
  }
}

/**
 * @param {Conversation} c
 * @param {Call} call
 * @param {Reply} asked
 * @param {Promise<Reply | undefined>} settled
 */
async function offer(c, call, asked, settled) {
  const { createOperatorApprovalsGatewayClient } = await import("openclaw/plugin-sdk/gateway-runtime");
  const { promise: connected, resolve, reject } = Promise.withResolvers();
  const client = await createOperatorApprovalsGatewayClient({
    config: c.api.config,
    clientDisplayName: "Belay",
    onHelloOk: resolve,
    onConnectError: reject,
    onClose: () => reject(new Error("the gateway cannot be reached")),
  });
  try {
    client.start();
    if (await Promise.race([connected.then(() => true), settled.then(() => false)])) {
      await relay(c, call, asked, settled, (method, params) => client.request(`plugin.approval.${method}`, params, { timeoutMs: MAX_WAIT_MS }));
    }
  } finally {
    client.stop();
  }
}

/**
 * Opens an approval in OpenClaw, and passes the first answer on to the other side.
 * @param {Conversation} c
 * @param {Call} call
 * @param {Reply} asked
 * @param {Promise<Reply | undefined>} settled
 * @param {(method: string, params: object) => Promise<{id?: string, decision?: string | null}>} gateway
 */
async function relay(c, call, asked, settled, gateway) {
  const request = await gateway("request", {
    pluginId: "belay",
    title: `Belay asks (${asked.ask})`,
    description: asked.reason,
    allowedDecisions: ["allow-once", "deny"],
    toolName: call.tool_name,
    toolCallId: call.tool_use_id,
    agentId: c.context.agentId,
    sessionKey: c.context.sessionKey,
    ...c.route,
    timeoutMs: MAX_WAIT_MS,
    twoPhase: true,
  });
  if (request.decision === null) throw new Error("no client is there to ask");

  const inOpenClaw = request.decision ? Promise.resolve(request) : gateway("waitDecision", { id: request.id });
  const first = await Promise.race([inOpenClaw, settled.then((reply) => ({ reply }))]);
  if ("reply" in first) {
    await gateway("resolve", { id: request.id, decision: first.reply?.decision === "pass" ? "allow-once" : "deny" });
  } else if (first.decision) {
    await c.tell("answer", { ask: asked.ask, approved: first.decision === "allow-once" });
  }
}
