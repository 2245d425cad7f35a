package programs

import dev.langchain4j.data.message.SystemMessage
import dev.langchain4j.data.message.UserMessage

data class Store(val name: String, val floors: Int = 1)

fun String.asHeading(mark: String = "#") = "$mark ${uppercase()}"

object Tones {
    const val KIND = "Be kind."

    fun of(level: Int) = when (level) {
        0 -> "Be brief."
        else -> KIND
    }
}

/** All of its system prompt can be worked out. */
class KotlinText {
    private val store by lazy { Store("Hats").copy(floors = 2) }
    private val welcome get() = "Welcome to ${store.name}, \$5 off: 한글 😀"

    fun answer(question: String) {
        val text = buildString {
            appendLine("rules".asHeading())
            appendLine(
                """
                $welcome
                  $store, ${'$'}{x}

                ${Tones.of(1)}
                """.trimIndent(),
            )
            append(
                """
                |a
                  |  b
                """.trimMargin(),
            )
            append($$"$left $$SUFFIX")
            mapOf("returns" to 30, "delivery" to 2).forEach { (name, days) -> appendLine("$name: $days days") }
            append(listOf("caps", "scarves").joinToString(prefix = "<", postfix = ">") { "- $it" })
            store.name.takeIf { it.isNotBlank() }?.let { append("%s!".format(it)) }
        }
        val model = Shared.claude().apply { cacheSystemMessages(true) }.build()
        model.chat(listOf(SystemMessage(text), UserMessage(question)))
    }

    companion object {
        private const val SUFFIX = "right"
    }
}
