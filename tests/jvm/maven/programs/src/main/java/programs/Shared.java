package programs;

import dev.langchain4j.model.anthropic.AnthropicChatModel;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

public final class Shared {
    public static final String CLAUDE = "claude-sonnet-4-5";
    public static final String ON_BEDROCK = "global.anthropic." + CLAUDE + "-20250929-v1:0";
    public static final String RULES = load("rules");

    public static AnthropicChatModel.AnthropicChatModelBuilder claude() {
        return AnthropicChatModel.builder().baseUrl(System.getenv("ANTHROPIC_BASE_URL")).apiKey("test").modelName(CLAUDE);
    }

    private static String load(String name) {
        try (InputStream stream = Shared.class.getResourceAsStream("/prompts/" + name + ".md")) {
            return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
