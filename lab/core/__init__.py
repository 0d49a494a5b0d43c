"""What every package stands on: errors, endings, paths, text, records, chat messages and YAML."""
