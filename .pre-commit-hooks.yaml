# One process must see all the staged files, since a prompt spans several. `verbose` shows warnings, which pass.
- id: promptlint
  name: promptlint
  description: Find what breaks LLM prompt caching.
  entry: promptlint check --force-exclude
  language: python
  files: &prompt_files '(?i)\.(py|ipynb|[cm]?[jt]s|[jt]sx|java|kts?|j2|jinja2?|tmpl|tpl|template|mustache|hbs|handlebars|ejs|njk|liquid|eta|st|stg|ftlh?|vm|peb|prompty?|txt|md[xc]?|markdown|xml|ya?ml|toml|json|properties)$'
  require_serial: true
  verbose: true

- id: promptlint-fix
  name: promptlint (fix)
  description: Find what breaks LLM prompt caching, and apply the safe fixes.
  entry: promptlint check --force-exclude --fix
  language: python
  files: *prompt_files
  require_serial: true
  verbose: true
