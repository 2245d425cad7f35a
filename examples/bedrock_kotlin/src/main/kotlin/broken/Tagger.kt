// Tags products in batches. Every call pays in full for the same 15,000 tokens of rules.
package broken

import dev.langchain4j.data.message.SystemMessage
import dev.langchain4j.data.message.UserMessage
import dev.langchain4j.model.bedrock.BedrockChatModel

class Tagger {
    private val rules = javaClass.getResource("/rules.md")!!.readText()
    private val model = BedrockChatModel.builder()
        .modelId("global.anthropic.claude-sonnet-4-5-20250929-v1:0")
        .build()

    /** A batch is about 2,000 tokens: one line for each product. */
    fun tag(products: List<String>): String {
        val response = model.chat(
            SystemMessage.from("$rules\nProducts:\n${products.joinToString("\n")}"),
            UserMessage.from("Tag each product."),
        )
        return response.aiMessage().text()
    }

    fun tagCatalogue(batches: List<List<String>>): List<String> =
        batches.parallelStream().map { tag(it) }.toList()
}
