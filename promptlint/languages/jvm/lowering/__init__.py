"""From the syntax trees of Java and Kotlin to the IR."""
