package programs;

import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.SystemMessage;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.V;

public class Service {
    interface Assistant {
        @SystemMessage({"You help the customers of {{shop}}.", "It is {{current_date_time}}.", "{{rules}}"})
        String chat(@V("shop") String name, @V("rules") String rules, @UserMessage String question);
    }

    private final Assistant assistant = AiServices.builder(Assistant.class)
            .chatModel(Shared.claude().cacheSystemMessages(true).build())
            .build();

    public void answer(String question) {
        assistant.chat("a hat shop", Shared.RULES, question);
    }
}
