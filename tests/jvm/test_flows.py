"""Values on their way through classes, containers, resources and in-house wrappers."""

import pytest

PROGRAMS = {
    "a controller's body, through a service's interface": {
        "Ask.java": "record Ask(String customer, String text) {}",
        "Api.java": """
            @RestController class Api {
                private final Desk desk;
                Api(Desk desk) { this.desk = desk; }
                @PostMapping("/ask") String ask(@RequestBody Ask ask) { return desk.reply(ask.customer(), ask.text()); }
            }
        """,
        "Desk.java": "interface Desk { String reply(String who, String what); }",
        "ModelDesk.java": """
            @Service @RequiredArgsConstructor class ModelDesk implements Desk {
                private final ChatModel model;
                public String reply(String who, String what) {
                    String system = "You talk to %s.\\nRULES".formatted(who); «104»
                    return model.chat(SystemMessage.from(system), UserMessage.from(what)).aiMessage().text();
                }
            }
        """,
    },
    "a resource, by @Value": {
        "resources/prompts/desk.md": "It is {now}. «101»\nRULES",
        "Desk.java": """
            @Service class Desk {
                @Value("classpath:prompts/desk.md") Resource file;
                @Autowired ChatModel model;
                void reply(String question) throws IOException {
                    String text = file.getContentAsString(UTF_8).replace("{now}", Instant.now().toString());
                    model.chat(SystemMessage.from(text), UserMessage.from(question));
                }
            }
        """,
    },
    "a placeholder that nothing fills": {
        "resources/prompts/desk.md": "It is {now}.\nRULES",
        "Desk.java": """
            class Desk {
                void reply(ChatModel model, String question) throws IOException {
                    var text = new String(getClass().getResourceAsStream("/prompts/desk.md").readAllBytes());
                    model.chat(SystemMessage.from(text), UserMessage.from(question));
                }
            }
        """,
    },
    "settings, by a class of properties": {
        "resources/application.yml": "desk:\n  opening-text: 'At {t}: RULES' «101»\n",
        "DeskSettings.java": '@Data @ConfigurationProperties(prefix = "desk") class DeskSettings { private String openingText; }',
        "Desk.kt": """
            @Service class Desk(private val settings: DeskSettings, private val model: ChatModel) {
                fun reply(question: String) =
                    model.chat(SystemMessage(settings.openingText.replace("{t}", "${Instant.now()}")), UserMessage(question))
            }
        """,
    },
    "JSON within a setting, and Lombok's builder": {
        "resources/application.properties": 'desk.prompts={"default": "Day: {d}. RULES"} «102»\n',
        "Context.java": "@Data @Builder class Context { private String day; private String question; }",
        "Prompts.java": """
            @Getter @Configuration class Prompts {
                private Map<String, String> byName = new HashMap<>();
                @Value("${desk.prompts:{}}") public void setByName(String json) {
                    byName = JSON.parseObject(json, new TypeReference<Map<String, String>>() {});
                }
            }
        """,
        "Agent.java": """
            class Agent extends BaseAgent {
                Agent(Context context, ApplicationContext beans) {
                    Prompts prompts = beans.getBean(Prompts.class);
                    setSystemPrompt(prompts.getByName().getOrDefault("default", "").replace("{d}", context.getDay()));
                }
            }
        """,
        "Main.java": """
            class Main {
                void run(String asked, ApplicationContext beans) {
                    new Agent(Context.builder().question(asked).day(LocalDate.now().toString()).build(), beans).run();
                }
            }
        """,
    },
    "one object for the system prompt and the question": {
        "Bot.kt": """
            data class Prompt(val system: String, val user: String)
            object Prompts {
                fun of(question: String) = Prompt(system = "RULES", user = "At ${Instant.now()}: $question")
            }
            class Bot(val model: ChatModel) {
                fun answer(question: String) {
                    val (system, user) = Prompts.of(question)
                    log.info("at ${Instant.now()}")
                    model.chat(SystemMessage(system), UserMessage(user))
                }
            }
        """,
    },
    "a data class that is taken apart": {
        "Bot.kt": """
            data class Prompt(val opening: String, val user: String)
            class Bot(val model: ChatModel) {
                fun prompt(question: String) = Prompt("At ${Instant.now()}: RULES", question) «101»
                fun answer(question: String) {
                    val (first, second) = prompt(question)
                    model.chat(SystemMessage(first), UserMessage(second))
                }
            }
        """,
    },
    "overloads of one length": {
        "Bot.java": """
            class Bot {
                String line(String text) { return "At " + Instant.now() + ": " + text; } «101»
                String line(List<String> texts) { return String.join("\\n", texts); }
                void answer(ChatModel model, String question) {
                    model.chat(SystemMessage.from(line("RULES")), UserMessage.from(question));
                }
            }
        """,
    },
    "a default argument that reads another": {
        "Bot.kt": """
            class Bot(val model: ChatModel) {
                fun opening(at: Instant = Instant.now(), label: String = "At $at") = "$label RULES" «101»
                fun answer(question: String) = model.chat(SystemMessage(opening()), UserMessage(question))
            }
        """,
    },
    "a template engine": {
        "resources/desk.ftl": "It is ${now}. «101»\nRULES",
        "Desk.java": """
            class Desk {
                void reply(Configuration engine, ChatModel model, String question) throws Exception {
                    Map<String, Object> values = new HashMap<>();
                    values.put("now", LocalDateTime.now());
                    StringWriter out = new StringWriter();
                    engine.getTemplate("desk.ftl").process(values, out);
                    model.chat(SystemMessage.from(out.toString()), UserMessage.from(question));
                }
            }
        """,
    },
    "a helper that fills from a map": {
        "Desk.java": """
            class Desk {
                static final String TEXT = "It is {{now}}. RULES"; «101»
                static String fill(String text, Map<String, String> values) {
                    for (Map.Entry<String, String> entry : values.entrySet()) {
                        text = text.replace("{{" + entry.getKey() + "}}", entry.getValue());
                    }
                    return text;
                }
                void reply(ChatModel model, String question) {
                    String text = fill(TEXT, Map.of("now", Instant.now().toString(), "unused", question));
                    model.chat(SystemMessage.from(text), UserMessage.from(question));
                }
            }
        """,
    },
    "a table of lambdas": {
        "Bot.kt": """
            val fillers: Map<String, () -> String> = mapOf("now" to { Instant.now().toString() }, "shop" to { "Hats" })
            class Bot(val model: ChatModel) {
                fun answer(question: String) {
                    var text = "{{shop}} at {{now}}: RULES" «101»
                    fillers.forEach { (key, filler) -> text = text.replace("{{$key}}", filler()) }
                    model.chat(SystemMessage(text), UserMessage(question))
                }
            }
        """,
    },
    "a matcher's loop": {
        "Desk.java": r"""
            class Desk {
                static final Pattern FIELD = Pattern.compile("\\{\\{(\\w+)}}");
                static String fill(String text, Map<String, Object> values) {
                    Matcher matcher = FIELD.matcher(text);
                    StringBuilder out = new StringBuilder();
                    while (matcher.find()) {
                        Object value = values.getOrDefault(matcher.group(1), "");
                        matcher.appendReplacement(out, Matcher.quoteReplacement(String.valueOf(value)));
                    }
                    matcher.appendTail(out);
                    return out.toString();
                }
                void reply(ChatModel model, Clock clock, String question) {
                    var values = Map.of("at", clock.instant(), "unused", UUID.randomUUID());
                    model.chat(SystemMessage.from(fill("At {{at}}: RULES", values)), UserMessage.from(question)); «101»
                }
            }
        """,
    },
    "Kotlin's regular expressions": {
        "Desk.kt": r"""
            fun String.filled(values: Map<String, Any>) = replace(Regex("\\{(\\w+)\\}")) { "${values[it.groupValues[1]]}" }
            fun reply(model: ChatModel, question: String) =
                model.chat(SystemMessage("At {at}: RULES".filled(mapOf("at" to Instant.now()))), UserMessage(question)) «101»
        """,
    },
    "Velocity, and a file that is read once": {
        "resources/desk.vm": "It is $stamp. «101»\nRULES",
        "Desk.java": """
            class Desk {
                static final String TEXT;
                static {
                    try (var reader = new BufferedReader(new InputStreamReader(Desk.class.getResourceAsStream("/desk.vm")))) {
                        TEXT = reader.lines().collect(Collectors.joining("\\n"));
                    } catch (IOException e) { throw new IllegalStateException(e); }
                }
                void reply(VelocityEngine engine, ChatModel model, String question) {
                    VelocityContext values = new VelocityContext();
                    values.put("stamp", new Date());
                    StringWriter out = new StringWriter();
                    engine.evaluate(values, out, "desk", TEXT);
                    model.chat(SystemMessage.from(out.toString()), UserMessage.from(question));
                }
            }
        """,
    },
    "a cache of files": {
        "resources/prompts/desk.md": "At {at}. «101»\nRULES",
        "resources/prompts/other.md": "At {at}.\nRULES",
        "Desk.java": """
            class Desk {
                static final Map<String, String> LOADED = new ConcurrentHashMap<>();
                static String load(String name) {
                    return LOADED.computeIfAbsent(name, key -> ResourceUtil.readUtf8Str("prompts/" + key + ".md"));
                }
                void reply(ChatModel model, String question) {
                    String text = Optional.ofNullable(load("desk")).orElse("").replace("{at}", "" + Instant.now());
                    model.chat(SystemMessage.from(text), UserMessage.from(question));
                }
            }
        """,
    },
    "a static field that other code sets": {
        "Bot.java": """
            class Bot {
                static String opening;
                static void refresh() { opening = "At " + Instant.now() + " RULES"; }
                void answer(ChatModel model, String question) {
                    model.chat(SystemMessage.from(opening), UserMessage.from(question)); «101 warning»
                }
            }
        """,
    },
    "an entity that another controller edits": {
        "Shop.java": "@Data @Entity class Shop { private String title; }",
        "Api.java": """
            @RestController class Api {
                @PutMapping("/shop") void edit(@RequestParam String title) { new Shop().setTitle(title); }
                void answer(ChatModel model, Shop shop, String question) {
                    model.chat(SystemMessage.from("For " + shop.getTitle() + " RULES"), UserMessage.from(question));
                }
            }
        """,
    },
    "a subclass's constructor": {
        "Bots.kt": """
            abstract class Bot(private val opening: String, private val model: ChatModel) {
                fun answer(question: String) = model.chat(SystemMessage(opening), UserMessage(question))
            }
            class Plain(model: ChatModel) : Bot("RULES", model)
            class Timed(model: ChatModel) : Bot("At ${Instant.now()} RULES", model) «101»
        """,
    },
    "middleware": {
        "Stamp.java": """
            class Stamp implements BaseAdvisor {
                public ChatClientRequest before(ChatClientRequest request, AdvisorChain chain) {
                    String text = request.prompt().getSystemMessage().getText() + "\\nTime: " + Instant.now(); «101»
                    return request.mutate().prompt(request.prompt().augmentSystemMessage(text)).build();
                }
            }
        """,
        "Dated.java": """
            class Dated implements Middleware {
                public Mono<String> onSystemPrompt(Agent agent, String prompt) {
                    return Mono.just(prompt + "\\nToday is " + LocalDate.now()); «102»
                }
            }
        """,
    },
    "tools' classes and builders": {
        "Search.java": """
            class Search implements AgentTool {
                public String getDescription() { return "As of " + Instant.now() + ". RULES"; } «101»
                public String run() { return "At " + Instant.now(); }
                Object spec() { return ToolDefinition.builder().description("Run " + UUID.randomUUID() + " RULES"); } «103»
            }
        """,
        "Find.kt": """
            class Find : SimpleTool<Args>() {
                override val description = "Today is ${LocalDate.now()}. RULES" «102»
            }
        """,
    },
    "a wrapper's parameter": {
        "Llm.java": "interface Llm { String complete(String systemPrompt, String userPrompt); }",
        "Bot.java": """
            class Bot {
                String answer(Llm llm, String question) {
                    return llm.complete("Trace " + UUID.randomUUID() + " RULES", question); «103»
                }
            }
        """,
    },
    "maps for messages": {
        "Bot.java": """
            class Bot {
                Object body(String question) {
                    String text = "At " + Instant.now() + " RULES"; «101»
                    return Map.of("model", "gpt-4.1", "messages", List.of(
                        Map.of("role", "system", "content", text), Map.of("role", "user", "content", question)));
                }
            }
        """,
    },
    "JSON nodes for messages": {
        "Bot.java": """
            class Bot {
                Object body(ObjectMapper mapper, String question) {
                    ArrayNode messages = mapper.createArrayNode();
                    ObjectNode first = messages.addObject();
                    first.put("role", "system");
                    first.put("content", "At " + Instant.now() + " RULES"); «101»
                    messages.addObject().put("role", "user").put("content", Instant.now() + question);
                    return messages;
                }
            }
        """,
    },
    "Kotlin's JSON builder": {
        "Bot.kt": """
            fun body(question: String) = buildJsonObject {
                put("model", "claude-sonnet-4-5")
                put("system", "At ${Instant.now()} RULES") «101»
                putJsonArray("messages") { addJsonObject { put("role", "user"); put("content", question) } }
            }
        """,
    },
    "an in-house tool": {
        "Tools.kt": """
            data class Tool(val name: String, val description: String, val run: () -> String)
            fun tools() = listOf(
                Tool(name = "search", description = "Today is ${LocalDate.now()}. RULES", run = { "" }), «102»
                Tool(name = "clock", description = "Tells the time", run = { Instant.now().toString() }),
            )
        """,
    },
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_flow(holds, name):
    holds(PROGRAMS[name], "langchain4j")


def test_a_singleton_reads_its_clock_once_for_each_process(holds):
    program = """
        @Service class Desk {
            private final String opening = "Started " + Instant.now() + " RULES"; «101 warning»
            @Autowired ChatModel model;
            void reply(String question) { model.chat(SystemMessage.from(opening), UserMessage.from(question)); }
        }
    """
    holds({"Desk.java": program}, "langchain4j")
    holds(
        {
            "Desk.java": program.replace("+ Instant.now() +", "+ LocalDate.now().getYear() +").replace(
                "«101 warning»", ""
            )
        },
        "langchain4j",
    )


def test_a_stored_prompt_that_a_table_of_functions_fills(holds):
    files = {
        "Defaults.kt": 'val helper = Assistant(systemPrompt = "At {{stamp}} on {{device}}. RULES") «101 warning»\nfun all() = listOf(helper)',
        "Fillers.kt": """
            val fillers = table {
                filler("stamp", label = "Time") { LocalDateTime.now().toString() }
                filler("device") { Build.MODEL }
            }
        """,
    }
    holds(files)


def test_a_converter_of_roles_makes_no_system_prompt(holds):
    program = """
        class Memory {
            enum Role { SYSTEM("system"), USER("user"); Role(String wire) {} }
            void keep(Role role, String text) {
                switch (role) {
                    case SYSTEM -> turns.add(Turn.systemMessage(text));
                    case USER -> turns.add(Turn.userMessage(text));
                }
            }
            void answer(Llm llm, String question) {
                keep(Role.USER, "At " + Instant.now() + " RULES");
                llm.setSystemPrompt("RULES");
            }
        }
    """
    holds({"Memory.java": program})


def test_the_users_own_rows(holds):
    program = """
        class Bot {
            void answer(Gateway gateway, String question) {
                gateway.relay("Shift " + Rota.current() + " RULES", question); «101»
            }
        }
    """
    sinks = [{"call": "relay", "positional": ["first", "second"], "system": "first", "user": "second"}]
    holds({"Bot.java": program}, sinks=sinks, sources=[{"kind": "clock", "call": "Rota.current"}])
