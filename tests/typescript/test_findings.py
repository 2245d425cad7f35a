"""Small programs, each with the one finding that it should give, or none."""

import pytest

from tests.typescript.programs import RULES

PRELUDE = f"""import OpenAI from "openai";
const RULES = `{RULES}`;
const client = new OpenAI();
function send(system: string, messages: any[]) {{
  return client.chat.completions.create({{ model: "gpt-4.1", messages: [{{ role: "system", content: system }}, ...messages] }});
}}
"""
CLOCK, DATE, RANDOM, REQUEST = "PCH101", "PCH102", "PCH103", "PCH104"
IMPORTS = """import moment from "moment";
import dayjs from "dayjs";
import { DateTime } from "luxon";
import { format, formatISO, subDays } from "date-fns";
import { randomUUID } from "node:crypto";
import { v4 } from "uuid";
"""
VALUES = {
    CLOCK: [
        "new Date()",
        "Date.now()",
        "new Date().toLocaleString('en-GB', { timeZone: 'UTC' })",
        "new Date().toLocaleDateString('en', { day: 'numeric', hour: '2-digit' })",
        "new Date().toISOString().split('T')[1]",
        "new Date().toISOString().replace('T', ' ').slice(0, 16)",
        "String(new Date().getMinutes()).padStart(2, '0')",
        "new Intl.DateTimeFormat('en', { dateStyle: 'full', timeStyle: 'short' }).format(new Date())",
        "new Intl.DateTimeFormat('en', { hour: 'numeric' }).formatToParts().find((p) => p.type === 'hour')?.value",
        "new Date().toTimeString().slice(0, 5)",
        "new Date().toLocaleTimeString().split(' ')[0]",
        "moment().format('LLLL')",
        "dayjs().format('YYYY-MM-DD HH:mm')",
        "DateTime.now().setZone('UTC').toISO()",
        "format(new Date(), 'PPpp')",
        "JSON.stringify({ at: new Date() })",
    ],
    DATE: [
        "new Date().toDateString()",
        "new Date().toLocaleDateString()",
        "new Date().toLocaleString('en', { weekday: 'long' })",
        "new Date().toISOString().slice(0, 10)",
        "new Date().toISOString().substring(0, 10)",
        "new Date(Date.now() - 86400000).toISOString().split('T')[0]",
        "new Intl.DateTimeFormat('en').format()",
        "moment().format('dddd [the] Do')",
        "dayjs().startOf('day').toISOString()",
        "DateTime.now().toLocaleString(DateTime.DATE_FULL)",
        "DateTime.now().toFormat('yyyy-MM-dd')",
        "format(subDays(new Date(), 1), \"EEEE 'the' d\")",
        "formatISO(new Date(), { representation: 'date' })",
    ],
    RANDOM: ["Math.random().toString(36).slice(2)", "crypto.randomUUID()", "randomUUID()", "v4()"],
    None: [
        "new Date().getFullYear()",
        "new Date().getTimezoneOffset()",
        "new Date().toLocaleDateString('en', { month: 'long', year: 'numeric' })",
        "new Date('2020-01-01').toISOString()",
        "new Date(user.createdAt).toISOString()",
        "Intl.DateTimeFormat().resolvedOptions().timeZone",
        "moment().format('MMMM YYYY')",
        "process.env.SHOP",
        "[...new Set(['b', 'a'])].join()",
    ],
}
# In each, `${VALUE}` opens the system prompt.
FLOWS = {
    "destructured options": """
        function build({ now = new Date(), name }: Options = {}) { return `${name} ${now.toISOString()}${RULES}` }
        export const ask = (history) => send(build({ name: "Ada" }), history);""",
    "injected builder": """
        class Prompts { private line() { return `At ${new Date()}` } build() { return [this.line(), RULES].join("") } }
        export class Chat { constructor(private prompts: Prompts) {} ask(history) { send(this.prompts.build(), history) } }""",
    "placeholder": """
        const TEMPLATE = "It is {{ now }}." + RULES;
        const fill = (text, values) => text.replace(/\\{\\{\\s*(\\w+)\\s*\\}\\}/g, (all, key) => values[key] ?? all);
        export const ask = (history) => send(fill(TEMPLATE, { now: new Date().toISOString() }), history);""",
    "placeholders in a loop": """
        function fill(text, values) {
          for (const [key, value] of Object.entries(values)) text = text.replace(new RegExp(`{${key}}`, "g"), value);
          return text;
        }
        export const ask = (history) => send(fill("It is {now}." + RULES, { now: Date.now() }), history);""",
    "object of methods": """
        export const bot = { rules: RULES, prompt() { return `At ${Date.now()}${this.rules}` } };
        export const ask = (history) => send(bot.prompt(), history);""",
    "hook of React": """
        export function Chat({ history }) {
          const build = useCallback(() => `At ${new Date()}${RULES}`, []);
          return <button onClick={() => send(build(), history)}>Q & A</button>;
        }""",
    "tagged": """
        import dedent from "dedent";
        export const ask = (history) => send(dedent`  At ${new Date()}\n  ${RULES}`, history);""",
    "file": """
        import fs from "fs"; import path from "path";
        const text = fs.readFileSync(path.join(process.cwd(), "system.md"), "utf8");
        export const ask = (history) => send(text.split("{time}").join(new Date().toTimeString()), history);""",
    "shared record": """
        const state = { prompt: "" };
        export function refresh() { state.prompt = `At ${new Date()}${RULES}` }
        export const ask = (history) => send(state.prompt, history);""",
    "handlebars": """
        import Handlebars from "handlebars";
        const template = Handlebars.compile("{{#if now}}At {{now}}{{else}}Hello{{/if}}" + RULES);
        export const ask = (history) => send(template({ now: new Date() }), history);""",
    "imported text": """
        import text from "./system.md?raw";
        export const ask = (history) => send(text.replaceAll("{time}", new Date().toTimeString()), history);""",
    "promise": """
        const load = async () => `At ${Date.now()}${RULES}`;
        export const ask = (history) => load().then((system) => send(system, history));""",
    "builder": """
        class Page { parts: string[] = []; add(part) { this.parts.push(part); return this } build() { return this.parts.join() } }
        export const ask = (history) => send(new Page().add(`At ${new Date()}`).add(RULES).build(), history);""",
    "host's hook": """
        export const plugin = { transform: async (input, output) => { output.system.push(`At ${new Date()}${RULES}`) } };""",
    "fetch": """
        export const ask = (history) => fetch("https://api.openai.com/v1/chat/completions", {
          method: "POST",
          body: JSON.stringify({ model: "gpt-4.1", messages: [{ role: "system", content: `At ${new Date()}${RULES}` }, ...history] }),
        });""",
}
PROMPT = "`At ${new Date()}${RULES}`"
# The call, and the model and platform that it should be seen to go to.
SDKS = {
    "bedrock": (
        """import { ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
        export const ask = (messages) => new ConverseCommand({ modelId: "us.amazon.nova-pro-v1:0", system: [{ text: PROMPT }], messages });""",
        ("us.amazon.nova-pro-v1:0", "bedrock"),
    ),
    "gemini": (
        """import { GoogleGenAI } from "@google/genai";
        export const ask = (contents) => new GoogleGenAI({}).models.generateContent({ model: "gemini-2.5-pro", contents, config: { systemInstruction: PROMPT } });""",
        ("gemini-2.5-pro", "gemini"),
    ),
    "older gemini": (
        """const { GoogleGenerativeAI } = require("@google/generative-ai");
        export const ask = (question) => new GoogleGenerativeAI("").getGenerativeModel({ model: "gemini-2.5-pro", systemInstruction: PROMPT }).generateContent(question);""",
        ("gemini-2.5-pro", "gemini"),
    ),
    "gateway": (
        """import Client from "openai";
        export const ask = (input) => new Client({ baseURL: "https://openrouter.ai/api/v1" }).responses.create({ model: "openai/gpt-4.1", instructions: PROMPT, input }, { timeout: 9 });""",
        ("openai/gpt-4.1", "openrouter"),
    ),
    "ai sdk": (
        """import { streamText } from "ai"; import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
        export const ask = (messages) => streamText({ model: createAmazonBedrock({})("us.amazon.nova-pro-v1:0"), system: PROMPT, messages });""",
        ("us.amazon.nova-pro-v1:0", "bedrock"),
    ),
    "mastra": (
        """import { Agent } from "@mastra/core/agent"; import { openai } from "@ai-sdk/openai";
        export const agent = new Agent({ name: "a", model: openai("gpt-4.1"), instructions: () => PROMPT });""",
        ("gpt-4.1", "openai"),
    ),
    "langchain messages": (
        """import { ChatOpenAI } from "@langchain/openai"; import { SystemMessage } from "@langchain/core/messages";
        export const ask = (history) => new ChatOpenAI({ model: "gpt-4.1" }).invoke([new SystemMessage({ content: PROMPT }), ...history]);""",
        ("gpt-4.1", "openai"),
    ),
    "langchain template": (
        """import { ChatOpenAI } from "@langchain/openai"; import { ChatPromptTemplate } from "@langchain/core/prompts";
        const chain = ChatPromptTemplate.fromMessages([["system", "At {at}" + RULES], ["human", "{q}"]]).pipe(new ChatOpenAI({ modelName: "gpt-4.1" }));
        export const ask = (q) => chain.invoke({ at: new Date(), q });""",
        ("gpt-4.1", "openai"),
    ),
    "langchain agent": (
        """import { ChatOpenAI } from "@langchain/openai"; import { createAgent } from "langchain";
        export const make = (tools) => createAgent({ model: new ChatOpenAI({ model: "gpt-4.1" }), tools, systemPrompt: PROMPT });""",
        ("gpt-4.1", "openai"),
    ),
}
ROUTES = {
    "express": 'app.post("/chat", async (req, res) => { res.json(await send(`About ${req.body.page}${RULES}`, [])) });',
    "controller": "exports.chat = async (req, res) => res.json(await send(`About ${req.query.page}${RULES}`, []));",
    "next": "export async function POST(req) { const { page } = await req.json(); return send(`About ${page}${RULES}`, []) }",
    "wrapped": "export const POST = guard(async (req) => send(`About ${(await req.json()).page}${RULES}`, []));",
    "hono": 'app.post("/", async (c) => { const { page } = Body.parse(await c.req.json()); send(`About ${page}${RULES}`, []) });'
    'import { z } from "zod"; const Body = z.object({ page: z.string() });',
    "nest": "export class Chat { @Post() ask(@Body() dto: Question) { return send(`About ${dto.page}${RULES}`, []) } }",
}


def codes(report):
    assert not report.problems
    return [finding.code for finding in report.findings if finding.severity.value != "note" or finding.code < "PCH2"]


@pytest.mark.parametrize("code", VALUES)
def test_the_formatter_says_how_often_a_value_changes(lint, code):
    program = IMPORTS + PRELUDE + "export const ask = (user, history) => send(`Now: ${%s}\\n${RULES}`, history);"
    report = lint({f"{at}.ts": program % value for at, value in enumerate(VALUES[code])})
    found = {VALUES[code][int(one.span.path[:-3])]: one.code for one in report.findings if one.code < "PCH2"}
    assert found == (dict.fromkeys(VALUES[code], code) if code else {})


@pytest.mark.parametrize("flow", FLOWS)
def test_a_clock_is_followed(lint, flow):
    assert codes(lint({"app.tsx": PRELUDE + FLOWS[flow], "system.md": "It is {time}.\n" + RULES})) == [CLOCK]


@pytest.mark.parametrize("sdk", SDKS)
def test_a_call_is_read_with_its_model(lint, sdk):
    program, served = SDKS[sdk]
    report = lint({"app.ts": f"const RULES = `{RULES}`;\n" + program.replace("PROMPT", PROMPT)})
    (finding,) = (one for one in report.findings if one.code == CLOCK)
    layout = finding.subjects[0].layout
    assert (finding.severity.value, layout.model, layout.platform) == ("error", *served)


@pytest.mark.parametrize("route", ROUTES)
def test_the_body_of_a_request_is_input(lint, route):
    assert codes(lint({"app.ts": PRELUDE + ROUTES[route]})) == [REQUEST]


def test_what_is_looked_up_by_a_cookie_or_a_key_is_no_input(lint):
    route = """export async function POST(req) {
      const { shopId, messages } = await req.json();
      const [user, shop] = [await currentUser(req), await db.shops.load(shopId)];
      return send(`${user.plan} ${shop.motto}${RULES}`, messages);
    }"""
    assert codes(lint({"app.ts": PRELUDE + route})) == []


@pytest.mark.parametrize("window", ["history.slice(-10)", "history.slice(Math.max(0, history.length - 10))"])
def test_a_sliding_window_is_seen(lint, window):
    assert codes(lint({"app.ts": PRELUDE + f"export const ask = (history) => send(RULES, {window});"})) == ["PCH202"]


def test_a_pattern_that_would_backtrack_for_ever_is_not_run(lint):
    program = "export const ask = (history) => send(`${Date.now()}${RULES}` + '%s!'.replace(/(a+)+$/, ''), history);"
    assert codes(lint({"app.ts": PRELUDE + program % ("a" * 80)})) == [CLOCK]


def test_a_comment_suppresses_a_finding(lint):
    program = "export const ask = (history) =>\n  send(`${RULES}Time: ${Date.now()}`, history); // promptlint: ignore[PCH101]\n"
    assert codes(lint({"app.ts": PRELUDE + program})) == []
