// Runs `answer` of each module named on the command line, and prints what the SDKs would have sent.
// `fetch` is replaced before any of them loads, so nothing opens a socket.
import { pathToFileURL } from "node:url";

const text = "Noted.";
const usage = { input_tokens: 1, output_tokens: 1, prompt_tokens: 1, completion_tokens: 1 };
const REPLIES = {
  messages: { id: "1", type: "message", role: "assistant", content: [{ type: "text", text }], stop_reason: "end_turn" },
  completions: { id: "1", choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: text } }] },
  responses: {
    id: "1",
    object: "response",
    created_at: 1,
    output: [{ id: "1", type: "message", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] }],
  },
};

let requests = [];
globalThis.fetch = async (address, options) => {
  const url = new URL(address);
  requests.push([url.href, JSON.parse(options.body)]);
  return Response.json({ ...REPLIES[url.pathname.split("/").at(-1)], usage });
};

const recorded = [];
for (const path of process.argv.slice(2)) {
  requests = [];
  const { answer } = await import(pathToFileURL(path));
  await answer("Where is my order?");
  await new Promise((resolve) => setTimeout(resolve, 2)); // so that a clock has moved
  await answer("Can I return it?");
  recorded.push(requests);
}
console.log(JSON.stringify(recorded));
