"""Each library's requests, its caching switch, and the advice in its terms."""

import pytest

ALL = ("PCH1", "PCH2", "PCH3", "PCH401", "PCH402", "PCH403")
CLAUDE = 'AnthropicChatModel.builder().modelName("claude-sonnet-4-5")'
BEDROCK = '"global.anthropic.claude-sonnet-4-5-20250929-v1:0"'
SERVICE = """
    interface Desk {
        @SystemMessage("RULES") %s
        String reply(String question);
    }
    class Wiring {
        Desk desk(boolean caches) {
            var model = %s;
            %s
            return AiServices.builder(Desk.class).chatModel(model.build()).build();
        }
    }
"""


def test_a_service_without_its_switch(holds):
    report = holds({"Desk.java": SERVICE % ("«401 error»", CLAUDE, "")}, "services", ALL)
    assert "cacheSystemMessages(true)" in report.findings[0].help


@pytest.mark.parametrize(
    "later",
    [
        "model.maxTokens(9).cacheSystemMessages(true);",
        "if (caches) model.cacheSystemMessages(true);",
        "model.cacheSystemMessages(caches);",
    ],
)
def test_a_switch_in_a_later_statement(holds, later):
    holds({"Desk.java": SERVICE % ("", CLAUDE, later)}, "services", ALL)


def test_the_advice_for_bedrock(holds):
    model = f"BedrockChatModel.builder().modelId({BEDROCK})"
    report = holds({"Desk.java": SERVICE % ("«401»", model, "")}, "services", ALL)
    assert "promptCaching(BedrockCachePointPlacement.AFTER_SYSTEM)" in report.findings[0].help


def test_an_annotation_takes_its_callers_arguments(holds):
    program = """
        interface Desk {
            @SystemMessage("Seen {{stamp}} in {{shop}}. RULES") «101»
            fun reply(@V("stamp") at: String, @V("shop") name: String, @UserMessage question: String): String
        }
        fun answer(model: ChatModel, question: String): String {
            val desk = AiServices.builder(Desk::class.java).chatModel(model).build()
            return desk.reply(Instant.now().toString(), "Hats", question)
        }
    """
    holds({"Desk.kt": program}, "services")


def test_a_provider_of_system_messages(holds):
    program = """
        class Wiring {
            @Bean Desk desk(ChatModel model) {
                return AiServices.builder(Desk.class).chatModel(model)
                    .systemMessageProvider(id -> "At " + Instant.now() + " RULES") «101 error»
                    .build();
            }
        }
        interface Desk { String reply(String question); }
    """
    holds({"Wiring.java": program}, "services")


def test_quarkus_takes_single_braces_and_its_model_from_the_settings(holds):
    files = {
        "Desk.java": """
            @RegisterAiService interface Desk {
                @SystemMessage("It is {current_date_time}. RULES") «101 error»
                String reply(String question);
            }
        """,
        "application.properties": "quarkus.langchain4j.openai.chat-model.model-name=gpt-4.1\n",
    }
    assert "gpt-4.1" in str(holds(files, "services").findings[0])


SPRING = """
    @RestController class Desk {
        private final ChatClient client;
        Desk(ChatClient.Builder builder) { client = builder.defaultSystem("%s").build(); }
        @GetMapping("/") String reply(String question) {
            return client.prompt()%s.user(question).call().content(); %s
        }
    }
"""
SETTINGS = "spring.ai.anthropic.chat.options.model=claude-sonnet-4-5\n"


def test_spring_takes_its_model_and_strategy_from_the_settings(holds):
    files = {"Desk.java": SPRING % ("RULES", "", "«401 error»"), "application.properties": SETTINGS}
    assert "AnthropicCacheStrategy.SYSTEM_ONLY" in holds(files, "spring", ALL).findings[0].help
    strategy = "spring.ai.anthropic.chat.options.cache-options.strategy=system-only\n"
    holds({"Desk.java": SPRING % ("RULES", "", ""), "application.properties": SETTINGS + strategy}, "spring", ALL)


def test_spring_fills_a_template_only_if_it_has_parameters(holds):
    holds({"Desk.java": SPRING % ("At {now} RULES", "", "")}, "spring")
    program = SPRING % ("At {now} RULES", '.system(s -> s.param("now", Instant.now()))', "")
    holds({"Desk.java": program.replace(".build(); }", ".build(); } «101»")}, "spring")


def test_spring_injects_the_bean_of_that_name(holds):
    files = {
        "Wiring.kt": """
            @Configuration class Wiring {
                @Bean fun plain(builder: ChatClient.Builder): ChatClient = builder.defaultSystem("Plain {at} RULES").build()
                @Bean fun timed(builder: ChatClient.Builder) = builder.defaultSystem("Timed {at} RULES").build() «101»
            }
        """,
        "Desk.kt": """
            @Service class Desk(@Qualifier("timed") private val client: ChatClient) {
                fun reply(question: String) =
                    client.prompt().system { it.param("at", Instant.now()) }.user(question).call().content()
            }
        """,
    }
    holds(files, "spring")


def test_spring_prompts_and_templates(holds):
    program = """
        class Desk {
            String reply(ChatModel model, String question) {
                var system = new SystemPromptTemplate("At {now} RULES").createMessage(Map.of("now", Instant.now())); «101»
                return model.call(new Prompt(List.of(system, new UserMessage(question)))).getResult().getOutput().getText();
            }
        }
    """
    holds({"Desk.java": program}, "spring")


def test_static_text_behind_the_question(holds):
    program = """
        @RestController class Desk {
            @GetMapping("/") String reply(@RequestParam String text) {
                return Clients.any().prompt().user("Question: " + text + "\\nRULES").call().content(); «201»
            }
        }
        class Clients { static ChatClient any() { return ChatClient.create(null); } }
    """
    holds({"Desk.java": program}, "spring")


@pytest.mark.parametrize(
    ("point", "mark"),
    [("", "«401 error»"), (", SystemContentBlock.CachePoint(CachePointBlock { type = CachePointType.Default })", "")],
)
def test_the_kotlin_sdk_of_aws(lint, point, mark):
    program = f"""
        import aws.sdk.kotlin.services.bedrockruntime.BedrockRuntimeClient
        import aws.sdk.kotlin.services.bedrockruntime.model.*

        suspend fun reply(client: BedrockRuntimeClient, question: String) = client.converse {{
            modelId = {BEDROCK}
            system = listOf(SystemContentBlock.Text("{"Answer briefly, and cite the handbook. " * 250}"){point})
            messages = listOf(Message {{ role = ConversationRole.User; content = listOf(ContentBlock.Text(question)) }})
        }}
    """
    report = lint({"Desk.kt": program}, select=list(ALL))
    assert report.prompts
    assert [one.code for one in report.findings] == ["PCH401"] * bool(mark)


def test_the_client_of_openai(holds):
    program = """
        import com.openai.client.OpenAIClient; import com.openai.models.*;
        class Desk {
            void reply(OpenAIClient client, String question) {
                var request = ChatCompletionCreateParams.builder().model(ChatModel.GPT_4O_MINI);
                request.addSystemMessage("At " + Instant.now() + " RULES"); «101 error»
                request.addUserMessage(question);
                client.chat().completions().create(request.build());
            }
        }
    """
    assert "gpt-4o-mini" in str(holds({"Desk.java": program}).findings[0])


def test_koog(holds):
    program = """
        import ai.koog.agents.core.agent.AIAgent; import ai.koog.prompt.dsl.prompt
        fun agent(executor: PromptExecutor) = AIAgent(executor, systemPrompt = "At ${Instant.now()} RULES") «101»
        fun ask(question: String) = prompt("ask") {
            system { +"Trace ${java.util.UUID.randomUUID()} RULES" } «103»
            user("At ${Instant.now()}: $question")
        }
    """
    holds({"Desk.kt": program})


def test_a_request_that_a_helper_returns_through_an_optional(holds):
    program = """
        class Desk {
            ChatClient client;
            ChatClient.ChatClientRequestSpec request(String question) {
                var request = client.prompt().user(question);
                return Optional.of("At " + Instant.now() + " RULES").map(request::system).orElse(request); «101»
            }
            String reply(String question) { return request(question).call().content(); }
        }
    """
    assert holds({"Desk.java": program}, "spring").calls == 1


BODY = 'Map.of(%s, "system", "RULES", "messages", List.of(Map.of("role", "user", "content", question)))'


def test_a_body_that_is_posted(holds):
    program = f"""
        class Desk {{
            void reply(String question) {{
                var body = {BODY % '"model", "claude-sonnet-4-5"'}; «401 error»
                http.post().uri("https://api.anthropic.com/v1/messages").body(body).retrieve();
            }}
        }}
    """
    holds({"Desk.java": program}, "none", ALL)


def test_a_body_for_invoke_model(holds):
    program = f"""
        import software.amazon.awssdk.services.bedrockruntime.*;
        class Desk {{
            void reply(BedrockRuntimeClient client, ObjectMapper mapper, String question) {{
                var body = mapper.writeValueAsString({BODY % '"anthropic_version", "bedrock-2023-05-31"'});
                client.invokeModel(request -> request.modelId({BEDROCK}).body(SdkBytes.fromUtf8String(body))); «401»
            }}
        }}
    """
    assert "cache_control" in holds({"Desk.java": program}, "none", ALL).findings[0].help


def test_a_chat_memory_keeps_its_system_message_first(holds):
    program = """
        class Desk {
            void reply(ChatModel model, ChatMemory memory, String question) {
                memory.add(SystemMessage.from("At " + Instant.now() + " RULES")); «101 error»
                memory.add(UserMessage.from(question));
                model.chat(memory.messages());
            }
        }
    """
    holds({"Desk.java": program}, "langchain4j")


@pytest.mark.parametrize(
    ("calls", "mark"),
    [
        ("items.parallelStream().map(this::tag).toList();", "«404»"),
        ("items.parallelStream().forEach(item -> tag(item));", "«404»"),
        ("for (String item : items) futures.add(pool.submit(() -> tag(item)));", "«404»"),
        ("items.stream().map(item -> CompletableFuture.supplyAsync(() -> tag(item))).toList();", "«404»"),
        ("items.stream().map(this::tag).toList();", ""),
        ("tag(items.get(0)); items.parallelStream().map(this::tag).toList();", ""),
    ],
)
def test_calls_at_once(holds, calls, mark):
    program = f"""
        import dev.langchain4j.model.anthropic.*;
        class Tagger {{
            ChatModel model = {CLAUDE}.cacheSystemMessages(true).build();
            Object tag(String item) {{ return model.chat(SystemMessage.from("RULES"), UserMessage.from(item)); }}
            void all(List<String> items) {{ {calls} }} {mark}
        }}
    """
    holds({"Tagger.java": program}, "langchain4j", ["PCH404"])


@pytest.mark.parametrize(("advisor", "mark"), [("PromptChatMemoryAdvisor", "«104»"), ("MessageChatMemoryAdvisor", "")])
def test_an_advisor_that_writes_turns_into_the_system_prompt(holds, advisor, mark):
    program = f"""
        class Desk {{
            String reply(ChatClient client, String question) {{
                return client.prompt().system("RULES").user(question) {mark}
                    .advisors({advisor}.builder(memory).build())
                    .call().content();
            }}
        }}
    """
    holds({"Desk.java": program}, "spring")


def test_annotated_tools_count_towards_the_floor(holds):
    program = f"""
        class Orders {{ @Tool("RULES") String find(String number) {{ return "At " + Instant.now(); }} }}
        interface Desk {{
            @SystemMessage("Be brief.") «401 error»
            String reply(String question);
        }}
        class Wiring {{ Desk desk = AiServices.builder(Desk.class).chatModel({CLAUDE}.build()).tools(new Orders()).build(); }}
    """
    assert "stable tokens" in holds({"Desk.java": program}, "services", ALL).findings[0].message
