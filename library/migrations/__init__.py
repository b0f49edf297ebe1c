"""Django's migrations. They import nothing else of Booktags, so no refactoring can change how old data converts."""
