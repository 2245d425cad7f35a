package programs;

import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.service.*;

public class ServiceFromResource {
    interface Assistant {
        @SystemMessage(fromResource = "/prompts/service.txt")
        @UserMessage("Question: {{question}}")
        String chat(@V("shop") String shop, @V("question") String question);
    }

    public void answer(String question) {
        var model = OpenAiChatModel.builder().baseUrl(System.getenv("OPENAI_BASE_URL")).modelName("gpt-4.1").build();
        AiServices.create(Assistant.class, model).chat("a hat shop", question);
    }
}
