package programs;

import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.service.AiServices;
import java.time.Instant;

public class WithTools {
    public interface Assistant {
        String chat(String question);
    }

    public static class Orders {
        @Tool({"Finds an order.", "Gives its state."})
        public String find(@P("The number on the receipt") String number) {
            return "Sent at " + Instant.now();
        }
    }

    private final Assistant assistant = AiServices.builder(Assistant.class)
            .chatModel(Shared.claude().cacheSystemMessages(true).cacheTools(true).build())
            .systemMessageProvider(id -> Shared.RULES)
            .chatMemory(MessageWindowChatMemory.withMaxMessages(100))
            .tools(new Orders())
            .build();

    public void answer(String question) {
        assistant.chat(question);
    }
}
