// Calls each model API through the official clients, and prints a line for each.
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const [url, apiKey] = process.argv.slice(1);
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey });
const anthropic = new Anthropic({ baseURL: url, apiKey });
const input = "Implement undo and redo in the editor.";
const ask = { model: "auto", max_tokens: 100, messages: [{ role: "user", content: input }] };
const schema = { type: "object" };

const chat = { ...ask, tools: [{ type: "function", function: { name: "look", parameters: schema } }] };
for (const reply of [await openai.chat.completions.create(chat), await openai.chat.completions.stream(chat).finalChatCompletion()]) {
  console.log("chat", reply.choices[0].message.tool_calls[0].function.arguments);
}

const responses = { model: "auto", input, tools: [{ type: "function", name: "look", parameters: schema }] };
console.log("responses", (await openai.responses.create(responses)).output[0].arguments);
for await (const event of await openai.responses.create({ ...responses, stream: true })) {
  if (event.type === "response.completed") console.log("responses", event.response.output[0].arguments);
}

const messages = { ...ask, tools: [{ name: "look", input_schema: schema }] };
for (const reply of [await anthropic.messages.create(messages), await anthropic.messages.stream(messages).finalMessage()]) {
  console.log("messages", JSON.stringify(reply.content[0].input));
}

for (const client of [openai, anthropic]) {
  const names = [];
  for await (const model of client.models.list()) names.push(model.id);
  console.log("models", names.join(" "));
}

const above = { ...ask, model: "top" };
await openai.chat.completions.create(above).catch((e) => console.log(e.constructor.name, e.code));
await anthropic.messages.create(above).catch((e) => console.log(e.constructor.name, e.error.error.type));
