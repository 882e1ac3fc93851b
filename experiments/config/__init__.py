"""What a user asks for: settings from profiles, files and typed words, and tables from YAML."""
