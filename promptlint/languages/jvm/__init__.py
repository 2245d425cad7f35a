"""Java and Kotlin. They import from each other, so they are one language here."""
