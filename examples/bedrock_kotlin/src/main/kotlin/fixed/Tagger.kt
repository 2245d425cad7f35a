// Tags products in batches. The rules are marked for an hour, and one call writes them to the cache for all the others.
package fixed

import dev.langchain4j.data.message.SystemMessage
import dev.langchain4j.data.message.UserMessage
import dev.langchain4j.model.bedrock.BedrockCachePointPlacement
import dev.langchain4j.model.bedrock.BedrockChatModel
import dev.langchain4j.model.bedrock.BedrockChatRequestParameters
import dev.langchain4j.model.bedrock.BedrockTokenUsage
import software.amazon.awssdk.services.bedrockruntime.model.CacheTTL

class Tagger {
    private val rules = javaClass.getResource("/rules.md")!!.readText()
    private val model = BedrockChatModel.builder()
        .modelId("global.anthropic.claude-sonnet-4-5-20250929-v1:0")
        .defaultRequestParameters(
            BedrockChatRequestParameters.builder()
                .promptCaching(BedrockCachePointPlacement.AFTER_SYSTEM, CacheTTL.VALUE_1_H)
                .build(),
        )
        .build()

    /** A batch is about 2,000 tokens: one line for each product. */
    fun tag(products: List<String>): String {
        val response = model.chat(
            SystemMessage.from(rules),
            UserMessage.from("Tag each product.\nProducts:\n${products.joinToString("\n")}"),
        )
        println("read from the cache: ${(response.tokenUsage() as BedrockTokenUsage).cacheReadInputTokens()}")
        return response.aiMessage().text()
    }

    fun tagCatalogue(batches: List<List<String>>): List<String> {
        val first = tag(batches.first())
        return listOf(first) + batches.drop(1).parallelStream().map { tag(it) }.toList()
    }
}
